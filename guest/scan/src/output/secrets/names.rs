//! Tells from a name such as `DB_PASS`, `apiKey` or `nextPageToken` what kind of secret its value may be.

use super::is_one_of;
use super::randomness::pieces;

/// The kinds of secret. The later a kind is in this list, the more random its value must look.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A few digits.
    Pin,
    /// A card's three or four digits.
    SecurityCode,
    /// A person may have chosen it.
    Password,
    /// A person may have chosen it, but the word has other uses.
    Secret,
    Token,
    /// Some key, which may as well be a table's.
    Key,
    /// The bare word `key`, whose value is often a hash.
    BareKey,
}

impl Kind {
    /// Whether a person may have chosen the value, so that it needn't look random.
    pub fn may_be_human_chosen(self) -> bool {
        matches!(self, Self::Password | Self::Secret)
    }
}

/// Words that make a key a credential.
const SECRET_KEYS: &str = "api access secret private priv auth signing sign encryption encrypt master license \
    licence app application client consumer service subscription account admin session shared hmac jwt aes \
    deploy write server webhook crypto recovery";

/// Words that make a key or a token something to look things up by, or something public.
const NOT_SECRET: &str = "public pub publishable site cache cached idempotency idempotent primary foreign sort \
    partition row range hash object s3 file storage blob map dict lookup index unique dedup dedupe routing \
    message record item entity resource issue project translation query host gpg pgp page paging pagination \
    next prev previous continuation continue cursor marker sync resume delta change lock cancel cancellation \
    csrf xsrf design eos bos pad unk max min num contract fencing socket shard group doc document";

const OTHER_PASSES: &str = "first second third last next boarding day season render compiler single multi \
    one two all any depth create update runs low high band test tests";
const OTHER_PINS: &str = "gpio led input output data clock reset sensor version map postal zip address cs";

/// Words after `password` or `token` that leave it the secret itself.
const VARIANT_WORDS: &str = "value val str string text plain plaintext raw base hex b base64 prod production \
    staging stage dev test live local old new current backup primary secondary confirm confirmation again \
    default admin code number v";

/// Words after `password` or `token` that make it a fact about the secret.
const METADATA_WORDS: &str = "id ids name names path file filename dir url uri endpoint arn ref hash hashed digest \
    sha md checksum fingerprint thumbprint type kind format length len size count limit prefix suffix field \
    label header param env var alias version address pattern regex policy hint at time date expiry expires \
    uuid guid etag algorithm alg salt usage pair ring store vault share exchange";

pub(super) fn in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(byte)
}

/// The kind of secret that a name stands for. Its last word that names a secret decides.
pub(super) fn kind_of(name: &str) -> Option<Kind> {
    if !name.is_ascii() {
        return chinese_kind(name);
    }
    let lower: Vec<String> = pieces(name).map(str::to_ascii_lowercase).collect();
    let words: Vec<&str> = lower
        .iter()
        .map(String::as_str)
        .filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()))
        .collect();
    let mut before = words.as_slice();
    while let [earlier @ .., word] = before {
        if let Some(kind) = kind_of_word(word, earlier) {
            return qualify(kind, earlier, words.get(before.len()..).unwrap_or_default());
        }
        before = earlier;
    }
    None
}

fn kind_of_word(word: &str, earlier: &[&str]) -> Option<Kind> {
    let previous = earlier.last().copied().unwrap_or_default();
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    let follows = |ending: &str, list: &str| word.strip_suffix(ending).is_some_and(|it| is_one_of(it, list));
    match word {
        "pin" | "mpin" if !is_one_of(previous, OTHER_PINS) => Some(Kind::Pin),
        "cvv" | "cvc" => Some(Kind::SecurityCode),
        "code" if previous == "security" => Some(Kind::SecurityCode),
        "code" if is_one_of(previous, "door garage gate alarm safe unlock") => Some(Kind::Pin),
        "pass" if is_one_of(previous, OTHER_PASSES) => None,
        "pass" | "pw" | "psk" | "pswd" | "passcode" | "passphrase" => Some(Kind::Password),
        _ if ends_with_any(&["password", "passwd", "pwd"]) => Some(Kind::Password),
        _ if follows("pass", "db ssh require store key smtp ftp admin root user") => Some(Kind::Password),
        _ if word.ends_with("secret") || word == "secretkey" => Some(Kind::Secret),
        _ if word.ends_with("token") => Some(Kind::Token),
        "auth" | "authorization" | "bearer" | "credential" | "credentials" | "creds" => Some(Kind::Token),
        "key" if is_one_of(previous, "secret encryption signing master shared jwt") => Some(Kind::Secret),
        "key" if is_one_of(previous, SECRET_KEYS) => Some(Kind::Token),
        "key" if earlier.is_empty() => Some(Kind::BareKey),
        "key" | "pat" | "phpsessid" | "jsessionid" | "sessionid" => Some(Kind::Key),
        _ if word.ends_with("apikey") || word == "apikeys" || follows("key", SECRET_KEYS) => {
            Some(Kind::Token)
        }
        "keys" if previous == "api" => Some(Kind::Token),
        _ => None,
    }
}

/// Lets the words around the deciding one weaken it or rule it out, as in `page_token` and `password_file`.
fn qualify(kind: Kind, earlier: &[&str], later: &[&str]) -> Option<Kind> {
    let is_for_lookup = earlier.last().is_some_and(|word| is_one_of(word, NOT_SECRET));
    let is_public =
        earlier.iter().any(|word| is_one_of(word, "public publishable")) && earlier.first() != Some(&"next");
    if matches!(kind, Kind::Token | Kind::Key) && (is_for_lookup || is_public) {
        return None;
    }
    if earlier.last().is_some_and(|word| is_one_of(word, "hashed has is")) {
        return None;
    }
    if later.iter().all(|word| is_one_of(word, VARIANT_WORDS)) {
        return Some(kind);
    }
    // `TOKEN_GITHUB` is a token, but an unknown word may as well make it something else.
    let may_be_secret = matches!(kind, Kind::Password | Kind::Secret | Kind::Token);
    let is_metadata = || later.iter().any(|word| is_one_of(word, METADATA_WORDS));
    if may_be_secret && !is_metadata() { Some(Kind::Key) } else { None }
}

/// Chinese names, and those that rule one out. The first that a name ends with decides.
const CHINESE: [(&[&str], Option<Kind>); 4] = [
    (&["公開金鑰", "公开密钥", "分頁權杖", "分页令牌", "分頁令牌"], None),
    (&["密碼", "密码", "口令", "暗碼", "通行碼", "通行码", "解鎖碼", "解锁码"], Some(Kind::Password)),
    (&["金鑰", "金钥", "密鑰", "密钥", "秘鑰", "秘钥", "私鑰", "私钥", "令牌", "權杖"], Some(Kind::Token)),
    (&["安全碼", "安全码", "末三碼", "後三碼", "背面三碼", "后三码"], Some(Kind::SecurityCode)),
];

fn chinese_kind(name: &str) -> Option<Kind> {
    for (endings, kind) in CHINESE {
        if endings.iter().any(|ending| name.ends_with(ending)) {
            return kind;
        }
    }
    // A key such as `提款卡PIN碼` or `後台password` has its name in English.
    let english = name.replace(|character: char| !character.is_ascii(), " ");
    kind_of(&english)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_word_that_names_a_secret_decides() {
        for (name, kind) in [
            ("PGPASSWORD", Some(Kind::Password)),
            ("spring.datasource.password", Some(Kind::Password)),
            ("SECRET_KEY_BASE", Some(Kind::Secret)),
            ("x-api-key", Some(Kind::Token)),
            ("TOKEN_GITHUB", Some(Kind::Key)),
            ("提款卡PIN碼", Some(Kind::Pin)),
            ("nextPageToken", None),
            ("password_file", None),
            ("max_tokens", None),
            ("bypass", None),
            ("monkey", None),
        ] {
            assert_eq!(kind_of(name), kind, "{name}");
        }
    }
}
