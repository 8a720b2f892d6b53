//! Files that exist to hold a credential. No registration or ignore rule uncovers them.

use memchr::memmem;

use crate::syntax::Language;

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

/// Endings that packing a file, or keeping a copy of it, adds to its name.
const COPY_ENDINGS: [&str; 22] = [
    "gz", "zst", "zstd", "bz2", "xz", "bak", "bkp", "bk", "backup", "old", "orig", "original", "save",
    "saved", "copy", "tmp", "new", "prev", "swp", "swo", "rej", "disabled",
];

/// After `.env.`, these name a file that is meant to be shared.
const TEMPLATE_WORDS: [&str; 10] =
    ["example", "examples", "sample", "template", "tmpl", "tpl", "dist", "schema", "j2", "in"];
/// Source and prose that [`Language`] does not tell from data.
const SOURCE_EXTENSIONS: [&str; 16] = [
    "html", "rst", "adoc", "css", "astro", "dart", "lua", "nix", "scala", "clj", "hs", "zig", "pl", "r",
    "ps1", "cmake",
];

pub fn is_secret_name(name: &str, is_folder: bool) -> bool {
    if is_folder {
        return is_among(name, &FOLDERS);
    }
    let name = original_name(name);
    name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(".env"))
        || is_among(name, &NAMES)
        || is_among(extension(name), &EXTENSIONS)
        || is_env_variant(name)
}

/// `prod.env.local` and `prod.env.txt`. Any word can name a stage, so it is the harmless endings that are listed.
fn is_env_variant(name: &str) -> bool {
    let mut endings = name.split('.').skip(1);
    let is_source = || {
        Language::of_path(name).is_some_and(|language| language.is_code() || language.is_markdown())
            || is_among(extension(name), &SOURCE_EXTENSIONS)
    };
    endings.any(|ending| ending.eq_ignore_ascii_case("env"))
        && !endings.any(|ending| is_among(ending, &TEMPLATE_WORDS))
        && !is_source()
}

/// Whether the file is a private key, as opposed to source code that mentions one.
pub fn is_private_key(path: &str, text: &[u8]) -> bool {
    let path = original_name(path);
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

/// `prod.env` for `prod.env.gz`, `prod.env.bak2`, `prod.env-20260105`, `prod.env copy` and `prod.env~`.
fn original_name(name: &str) -> &str {
    let mut name = name.trim_matches(['~', '#']);
    while let Some((start, ending)) = name.rsplit_once(['.', '-', '_', ' ']) {
        let word = ending.trim_matches(|c: char| c.is_ascii_digit() || "()~".contains(c));
        if start.is_empty() || !(word.is_empty() || is_among(word, &COPY_ENDINGS)) {
            break;
        }
        name = start;
    }
    name
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn is_among(name: &str, names: &[&str]) -> bool {
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_env_file_may_have_any_ending_but_that_of_source_or_a_template() {
        for name in
            ["prod.env.local", "prod.env.production", "prod.env.txt", "a.ENV.eu-west.bak", "cypress.env.json"]
        {
            assert!(is_secret_name(name, false), "{name}");
        }
        for name in
            ["prod.env.d.ts", "prod.env.example", "prod.env.local.sample", "docker.env.md", "env.json"]
        {
            assert!(!is_secret_name(name, false), "{name}");
        }
    }

    #[test]
    fn a_copy_of_a_secret_file_is_one_too() {
        for name in [
            "prod.env.gz",
            "prod.env.bak",
            "prod.env.1.zst",
            "prod.env~",
            "#prod.env#",
            ".prod.env.swp",
            "prod.env copy 2",
            "prod.env-2026-01-05",
            "id_rsa_old",
            "id_ed25519",
            ".netrc.orig",
            "site.p12.bak",
        ] {
            assert!(is_secret_name(name, false), "{name}");
        }
        for name in ["vite.env.ts", "env.bak", "id_rsa.pub", "notes.txt.gz", "new"] {
            assert!(!is_secret_name(name, false), "{name}");
        }
        assert!(is_private_key("site.pem.bak", b"Bag Attributes\n-----END PRIVATE KEY-----"));
    }
}
