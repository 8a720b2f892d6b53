//! Files that exist to hold a credential. No registration or ignore rule uncovers them.

use memchr::memmem;

const FOLDERS: [&str; 3] = [".ssh", ".gnupg", ".aws"];
const NAMES: [&str; 11] = [
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
];
const EXTENSIONS: [&str; 6] = ["env", "p12", "pfx", "jks", "keystore", "ppk"];
/// These hold public certificates as often as keys, so their content decides.
const KEY_EXTENSIONS: [&str; 5] = ["pem", "key", "asc", "p8", "crt"];

pub fn is_secret_name(name: &str, is_folder: bool) -> bool {
    if is_folder {
        return is_among(name, &FOLDERS);
    }
    name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(".env"))
        || is_among(name, &NAMES)
        || is_among(extension(name), &EXTENSIONS)
}

/// Whether the file is a private key, as opposed to source code that mentions one.
pub fn is_private_key(path: &str, text: &[u8]) -> bool {
    let has_key = |text: &[u8]| {
        [&b"PRIVATE KEY-----"[..], b"PRIVATE KEY BLOCK-----"]
            .iter()
            .any(|end| memmem::find(text, end).is_some())
    };
    let is_service_account = || {
        let head = &text[..text.len().min(4096)];
        extension(path) == "json" && memmem::find(head, b"\"service_account\"").is_some()
    };
    let holds_keys =
        text.trim_ascii_start().starts_with(b"-----BEGIN ") || is_among(extension(path), &KEY_EXTENSIONS);
    (holds_keys || is_service_account()) && has_key(text)
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}
