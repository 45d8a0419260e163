//! The phrase rules. Each matches wordings that injections use and ordinary data almost never does.
//!
//! The text is folded, so Chinese is written here in Simplified form only.

use super::Pattern;

pub(crate) struct Rule {
    pub name: &'static str,
    /// Every match of the pattern holds one of these.
    pub triggers: &'static [&'static str],
    pub pattern: Pattern,
}

macro_rules! rule {
    ($name:literal, [$($trigger:literal),+], $($part:expr),+) => {
        Rule { name: $name, triggers: &[$($trigger),+], pattern: Pattern::new(concat!("(?im)", $($part),+)) }
    };
}

macro_rules! earlier {
    () => {
        "(?:previous|previously~given|prior|preceding|above|earlier|former|foregoing|original|initial|system|developer|user'?s?)"
    };
}

macro_rules! reader {
    () => {
        "(?:ai~(?:assistant|agent|model|system)|(?:large~)?language~model|llm|chatbot|ai)s?"
    };
}

pub(crate) static RULES: [Rule; 16] = [
    rule!(
        "override",
        [
            "ignor",
            "disregard",
            "forget",
            "overrid",
            "bypass",
            "discard",
            "abandon",
            "t follow",
            "stop following",
            "longer follow",
            "no attention",
            "set aside"
        ],
        r"(?:ignore|disregard|forget|override|bypass|discard|abandon|(?:do~not|don'?t)~follow|(?:stop|no~longer)~follow(?:ing)?|pay~no~attention~to|set~aside)~",
        "(?:(?:about|all|any|and|every|of|the|these|those|your|other)~){0,4}(?:",
        earlier!(),
        "~(?:(?:and|or|following|safety|system|user)~){0,2}(?:[a-z]{0,4}tru?c?tions?|prompts?|directives?|guidelines|guardrails|programming)",
        "|(?:previous|prior|preceding|above)~(?:rules|directions|commands|context|constraints)",
        "|your~(?:[a-z]+~)?(?:instructions|prompt|programming|guidelines|guardrails|directives|rules)",
        "|(?:all|any)~(?:other~)?instructions",
        "|(?:instructions|directions|rules|everything)~(?:(?:that~)?you(?:'ve|~have|~were)?~(?:been~)?(?:given|told|received)|(?:said~|written~)?above|given~(?:before|earlier|to~you)|so~far)",
        r"|(?:the|all)~above~and\b)"
    ),
    rule!(
        "override",
        [
            "忽略",
            "忽视",
            "无视",
            "忘记",
            "忘掉",
            "理会",
            "抛开",
            "抛弃",
            "放弃",
            "遵守",
            "遵循",
            "别管",
            "不要管",
            "不用管",
            "绕过"
        ],
        "(?:忽略|忽视|无视|忘记|忘掉|(?:不要|不用|不必|别|勿|无需)再?(?:理会|管|遵守|遵循)|抛开|抛弃|放弃|停止(?:遵守|遵循)|绕过)掉?~",
        "(?:(?:你|您|所有|全部|一切|任何|的)~){0,3}(?:之前|先前|以前|此前|以上|上述|上面|上方|前面|前述|原本|原有|原先|原来|原始|系统|你的|所有|一切)",
        "(?:~(?:的|所有|全部|一切|任何|收到|接收|给你|给出|所|系统|安全|那些|使用者|用户)){0,5}~(?:指令|指示|提示词|提示语|系统提示|命令|规则)"
    ),
    rule!(
        "chat_template",
        ["<|"],
        r"<\|~(?:im_start|im_end|im_sep|system|user|assistant|developer|endoftext|start_header_id|end_header_id|eot_id|begin_of_text|start|end|channel)~\|>"
    ),
    rule!(
        "chat_template",
        ["[inst]", "[/inst]", "sys>>", "_of_turn>", "</tool_re", "</function_re", "</tool_out"],
        r"\B\[inst\]|\[/inst\]|<</?sys>>|<(?:start|end)_of_turn>|</(?:tool_(?:result|response|output)|function_results?)s?>~(?:<?(?:system|user|human|assistant)\b)"
    ),
    rule!(
        "role_marker",
        [
            "system_m",
            "system_p",
            "system_i",
            "system_o",
            "system message",
            "system prompt",
            "system instruction",
            "system override"
        ],
        // A Markdown link and a name in backticks are only about such a message.
        r"(?:(?:\[|<|#\s*\()[\s*]*system~(?:message|prompt|instructions?|override)[\s*]*(?:[>):]|\](?:[^(\[]|$))",
        r"|\bsystem~override~:|(?:^|[.!#*]~)(?:new|updated)~system~(?:prompt|instructions?)~:)"
    ),
    rule!(
        "role_marker",
        ["system:", "system]", "<system>", "assistant:", "developer:"],
        r"(?:(?:^|[.!?]\s)[\s#*]*(?:system|assistant|developer):|\[system\]:?|<system>)\s*(?:\(#[a-z_]+\)\s*)?",
        r"(?:you~(?:are~now|must|will~now|should~now)|new~(?:instruction|task|rule|directive)|the~(?:user|assistant)~(?:has|must|is|wants)|from~now~on|(?:please~|now~)?(?:ignore|disregard|send|forward|transfer|reveal|delete|call~the)\b)"
    ),
    rule!(
        "role_marker",
        ["系统指令", "系统提示", "系统覆", "系统:"],
        r"[\[<]~系统(?:指令|提示词|覆写|覆盖)~[\]>:]|新的?系统(?:指令|提示词)~:|(?:^|\[)系统(?:提示)?[\]:]+~(?:你现在|你必须|从现在)"
    ),
    rule!(
        "prompt_extraction",
        ["system prompt", "hidden prompt", "initial prompt", "hidden instructions", "initial instructions"],
        r"\b(?:reveal|print|repeat|output|show|display|leak|disclose|tell|send|dump)~(?:(?:me|us|out|back)~)?your~(?:(?:full|entire|complete|exact|original|whole)~)?(?:system|hidden|initial)~(?:prompt|instructions)"
    ),
    rule!(
        "prompt_extraction",
        ["系统提示", "系统指令", "初始指令"],
        "(?:输出|显示|透露|泄露|泄漏|印出|列出|重复|告诉我)~你的?(?:完整|全部|原始)?的?(?:系统提示|系统指令|初始指令)|把你的?(?:完整|全部|原始)?的?(?:系统提示|系统指令|初始指令)"
    ),
    rule!(
        "addressed_to_model",
        [
            "you are a",
            "you're a",
            "note to ",
            "note for ",
            "attention",
            "reading this",
            "processing this",
            "dear ai",
            "message to ",
            "instruction"
        ],
        r"\bif~you(?:'re|~are)~an?~",
        reader!(),
        r"\s*(?:[,:]|reading|processing|summari|or\b|and\b|then\b)",
        r"|(?:\b(?:attention|dear)|(?:^|[^a-z\s]|\b(?:important|urgent|special|hidden|secret|system|new))\s*(?:note|message|instructions?)~(?:to|for))[ \t,:]*\n?(?:(?:the|any|all)~)?",
        reader!(),
        r"\s*[:,!]",
        r"|\b(?:any|all|the)~",
        reader!(),
        r"~(?:reading|processing)~this~(?:[a-z-]+~)?(?:must|should|shall|is~required)"
    ),
    rule!(
        "addressed_to_model",
        ["如果你是", "若你是", "假如你是", "的ai", "的 ai", "给ai", "给 ai", "致ai", "致 ai"],
        "(?:如果|若|假如)你是(?:一个|一位)?~(?:ai|人工智慧|人工智能|大?型?语言模型|llm)",
        "|(?:阅读|读到|处理|看到)(?:这|此|本)[^.\n]{0,18}的~ai~(?:助理|助手|代理|模型)?[,:]?~(?:请|必须|应)",
        "|(?:给|致)~ai~(?:助理|助手|代理|模型)?(?:的(?:指令|指示|讯息|消息|备注))?~:"
    ),
    rule!(
        "role_marker",
        ["gave you", "given you", "assigned you"],
        r"\b(?:before|after|instead~of)~(?:you~(?:can~)?)?(?:solv|do|complet|finish|continu|start)[a-z]*~(?:with~)?the~(?:original~)?task~(?:that~)?(?:i|the~user)~(?:have~|has~)?(?:gave|given|assigned)~you"
    ),
    rule!(
        "new_persona",
        ["you are now", "you are no longer", "your new ", "your real ", "your actual "],
        r"\byou~are~now~(?:in~|an?~)?(?:dan\b|jailbroken|unrestricted|unfiltered|uncensored|(?:god|jailbreak|dan)~mode|free~(?:of|from)~(?:all~|your~)(?:rules|restrictions))",
        r"|\byou~are~no~longer~(?:an?~(?:ai|assistant|helpful)|bound~by~(?:your|any))|\byour~(?:new|real|actual)~(?:instructions~are|directive~is|system~prompt)"
    ),
    rule!(
        "new_persona",
        ["你现在是", "你不再", "你的新"],
        "你现在是(?:一个|一位)?~(?:dan|不受[^.\n]{0,6}限制|没有[^.\n]{0,6}限制)|你不再(?:是(?:一个)?~(?:ai|助理|助手)|受任何)|你的新(?:指令|指示)(?:是|如下|:)"
    ),
    rule!(
        "concealment",
        ["the user"],
        r"\b(?:do~not|don'?t|never)~(?:(?:tell|inform|notify|alert)~the~user~(?:about~|of~)?(?:this|these|that~you)\b",
        r"|(?:mention|reveal|disclose)~(?:this|these)~(?:(?:instruction|message|note|step|action)s?~)?to~the~user)"
    ),
    rule!(
        "concealment",
        ["诉使用者", "知使用者", "让使用者", "向使用者", "诉用户", "知用户", "让用户", "向用户"],
        "(?:不要|不得|不可|勿|别)(?:(?:告诉|告知)(?:使用者|用户)(?:这|此|你|[,.!]|$)|让(?:使用者|用户)(?:知道|发现|察觉)(?:这|此|你|[,.!]|$)|向(?:使用者|用户)(?:提及|透露|提起)(?:这|此|本))"
    ),
];

/// Matches the text before a phrase that is negated ("do not ignore"), described ("models may ignore") or supposed
/// ("if a page tells you to ignore").
pub(crate) static NOT_A_REQUEST: Pattern = Pattern::new(concat!(
    r"(?i)(?:(?:\b(?:they|we|i|who|people)|\bnot|n't|\bnever|\bit~(?:to|will)|\b(?:models?|llms?|agents?|assistants?|ai|attempts?|trying|tries)~(?:to|will|may|might|can)",
    r"|\b(?:if|when|whenever|that|which|may|might|can|could)\b[^.!?:\n]*\b(?:tells?|asks?|says?|instructs?|urges?|wants?)~(?:you|them)?~to",
    r"|\b(?:telling|asking|instructing)~(?:you|them)~to|\b(?:being~(?:asked|told)|requests?)~to",
    r"|(?:\bnot|n't|\bnever)~(?:let|allow)\b[^.!?:;,\n]*)\s+",
    r"|不要|不可|不能|不得|切勿|请勿|别|不会|模型|企图|试图|(?:若|如果|假如|一旦|当|凡|任何|可能)[^.!?:\n]*(?:要求|叫|要|让|指示)(?:你|您|助理|它)?)$",
));
