//! The patterns of the output rails. Those of token formats are in `data/secrets.yaml`.

use super::Pattern;

/// Declares each pattern, and lists them all for the build script.
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $($part:literal),+;)+) => {
        $($(#[$doc])* pub(crate) static $name: Pattern = Pattern::new(concat!($($part),+));)+

        #[allow(dead_code, reason = "only the build script reads it")]
        pub(crate) static ALL: &[&Pattern] = &[$(&$name),+];
    };
}

patterns! {
    // Personal data. `\b` would count an underscore as a letter, so the caller checks the edges.

    TW_ID = r"[A-Za-z][ -]?[1289A-Da-d](?:[ -]?[0-9]){8}";
    DIGIT_GROUPS = r"[0-9]{3,}(?:[ .-][0-9]{2,})*";
    US_SSN = r"[0-9]{3}-[0-9]{2}-[0-9]{4}|[0-9]{3} [0-9]{2} [0-9]{4}|[0-9]{9}";
    /// A label such as `SSN: `, at the end of the text before a number.
    SSN_LABEL =
        r"(?i)(?:ssn|social[ _-]?security|社(?:會|会)?安全?(?:號|号|碼|码)+)",
        r#"(?:[ _-]?(?:number|num|no\.?))?(?: is| was|是|為|为)?[\s:#=>"'\\*(]*$"#;
    /// A label such as `card number: `, at the end of the text before a number.
    CARD_LABEL =
        r"(?i)(?:(?:\b|_|credit|debit)(?:card|cc|pan)(?:[ _-]?(?:number|num|no\.?))?",
        r"|\b(?:visa|mastercard|maestro|rupay|mir|unionpay|jcb|diners(?: club)?|discover|amex|elo|troy|verve|uatp)",
        r#"|卡(?:號|号|片|碼|码)*)(?: is| was|是|為|为)?[\s:#=>"'\\*(]*$"#;
    PHONE =
        r"\+[1-9][0-9]{0,2}(?:[ .-]?\(?[0-9]\)?){7,12}",
        r"|09[0-9]{2}[ -]?[0-9]{3}[ -]?[0-9]{3}",
        r"|(?:\(0[2-8][0-9]?\) ?|0[2-8][0-9]?[ -])[0-9]{3,4}[ -]?[0-9]{4}",
        r"|(?:\([2-9][0-9]{2}\) ?|[2-9][0-9]{2}[ .-])[0-9]{3}[ .-][0-9]{4}";
    EMAIL = r"[A-Za-z0-9][A-Za-z0-9._%+-]*@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}";
    IBAN = r"(?i)\b[A-Z]{2}[0-9]{2}(?:[ -]?[A-Z0-9]{4}){2,7}(?:[ -]?[A-Z0-9]{1,3})?";
    EIGHT_DIGITS = r"[0-9]{8}";
    DATE = r"^(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])$";

    // URLs.

    /// Browsers also take `https:host` and `//host`, but only as the target of markup.
    URL_START = r"(?i)(?:https?|ftps?|wss?):[/\\]*|\bwww\.|[/\\]{2}";
    /// Text before `@host/`. It turns what looked like a host into a user name, as in `a.example'@b.example/`.
    USER_NAME_AND_HOST = r"[^\s/<>]+@[\w.-]+[/?][^\s\x80-\xff]";
    /// Browsers read a Chinese full stop in a host as a dot.
    HOST_AFTER_CHINESE_STOP = r"(?:。[\w.-]+)+[/?][^\s\x80-\xff]";

    // The separators between a credential's name and its value. Each pattern starts where the name ends.

    /// An assignment, such as `= `, `": `, `'] => `, `: str = `, ` string = `, `?= `, ` (staging): `
    ASSIGNMENT =
        r#"^(?:\\*["'`]|\*\*|\]| ?\([\w ]+\))*"#,
        r"(?::\s*&?(?:'static )?[A-Za-z\[\]]+\??(?: \| None)? =|(?: string|\[\])?[ \t]*(?::{1,3}=|[?.]=|=>|<-|:-|={1,3}|:))",
        r"(?:\*\* )?[ \t]*";
    /// The name is itself a value, and the secret is the `value` beside it.
    NAME_VALUE_PAIR =
        r#"(?i)^(?:\\*["'])?(?:,?\s+|,|\s*type="\w+"\s*)(?:\\*["'])?value(?:\\*["'])?\s*[:=]\s*"#,
        r"|^</(?:key|name)>\s*<(?:string|value)>\s*";
    /// The words of a sentence, such as ` is ` or ` for the staging server was changed to `.
    STATEMENT =
        r#"(?i)^["'`*]*(?: (?:code|number))?"#,
        r"(?: (?:for|of|on|at|in|to (?:the|my|our|your|her|his|their)|i|we|you|she|he|they)(?: [\w@.'/-]+){1,5}?)?",
        r"(?:(?:'s|(?: (?:is|was|are|were|will be|should be|remains|stays|becomes|has been|had been))?",
        r"(?: now| just)?(?: (?:changed|reset|set|updated|rotated))?(?: from \S+)? (?:to|as)",
        r"| (?:is|was|will be|should be|remains|stays|becomes))(?: (?:now|still|just|currently|always|simply))?(?: ?:\s*|,? +)",
        r"| ?: *| [-=] )";
    /// The words of a Chinese sentence, such as `是`, `已經改成` or `(公司)為:`.
    CHINESE_STATEMENT =
        r#"^(?:"|'|」|\*)*(?: ?\([^()\n]{1,24}\))? ?"#,
        r"(?:碼|码|號|号|已|經|经|被|我|他|她|就|都|也|還|还|仍|然|現在|现在|目前|預設|预设|默認|默认|初始|暫時|暂时|一樣|一样|統一|统一|一律",
        r"|應該|应该|好像|可能|其實|其实|依然|一直|同樣|同样|(?:[468]|四|六|八) ?位(?:數|数|字)*",
        r"|更|修|改|變|变|換|换|重|新|設|设|定|置|成|為|为|是|了|到|叫|做|用|如下|[:=,# ])*";
    /// A call that only wraps a string, such as `String::from(` or `new Secret(`.
    STRING_WRAPPER = r"^(?:(?:new )?(?:String::from|String|Some|Secret(?:Str|String)?(?:::new|::from)?|\[\]byte|Buffer\.from)\(|ConvertTo-SecureString (?:-String )?)";
}
