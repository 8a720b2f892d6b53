//! Members of structured data that are secret because of what stands beside them, or above them.

use super::names::{self, Certainty, SecretKind, SecretName};
use super::slices::is_listed;

/// Kubernetes, HAR and cloud APIs spell a variable as `{"name": …, "value": …}`.
const LABEL_KEYS: [&str; 6] = ["name", "key", "Name", "Key", "ParameterKey", "OptionName"];
/// The other members that [`judge`] asks for.
const TELLING_KEYS: [&str; 9] = [
    "kind",
    "apiVersion",
    "type",
    "Type",
    "sensitive",
    "before_sensitive",
    "after_sensitive",
    "kty",
    "OutputKey",
];

/// The members of an object that say what its later ones are, for a reader that sees each member once.
#[derive(Debug, Default)]
pub struct Siblings(Vec<(&'static str, String)>);

impl Siblings {
    /// Whether the member `key` is worth noting.
    pub fn wants(key: &str) -> bool {
        LABEL_KEYS.contains(&key) || TELLING_KEYS.contains(&key)
    }

    pub fn note(&mut self, key: &str, value: &str) {
        if let Some(key) = LABEL_KEYS.iter().chain(&TELLING_KEYS).find(|known| **known == key) {
            self.0.retain(|(noted, _)| noted != key);
            self.0.push((key, value.to_owned()));
        }
    }

    pub fn get(&self, key: &str) -> Option<String> {
        self.0.iter().find(|(noted, _)| *noted == key).map(|(_, value)| value.clone())
    }
}

/// Whether what stands beside the member `key` can make it a secret.
#[inline]
pub fn depends_on_siblings(key: &str) -> bool {
    is_value_key(key) || is_data_key(key) || is_private_number(key)
}

/// What the member `key` holds because of its siblings, or because its object is `parent`.
pub fn judge(
    key: &str,
    parent: Option<SecretName>,
    sibling: impl Fn(&str) -> Option<String>,
    classify: impl Fn(&str) -> Option<SecretName>,
) -> Option<SecretName> {
    let says = |key: &str, value: &str| sibling(key).is_some_and(|stated| stated == value);
    let declared = |kind| Some(SecretName::new(kind, Certainty::Declared));
    if is_value_key(key) {
        let label = LABEL_KEYS.iter().chain(&["OutputKey"]).find_map(|key| classify(&sibling(key)?));
        // Terraform's outputs, and AWS's parameters.
        let is_declared = || {
            ["sensitive", "before_sensitive", "after_sensitive"].iter().any(|flag| says(flag, "true"))
                || says("Type", "SecureString")
        };
        return label.or(parent).or_else(|| declared(SecretKind::Secret).filter(|_| is_declared()));
    }
    if let Some(group) = parent.filter(|parent| parent.covers_members) {
        return match group.certainty {
            Certainty::Declared | Certainty::Encoded => Some(group),
            _ if names::is_fact(key) => None,
            _ => Some(group.at_most(Certainty::Possible)),
        };
    }
    if is_data_key(key) {
        // The items of a list from the API have a type but no kind.
        let has_secret_type =
            || sibling("type").is_some_and(|name| name == "Opaque" || name.starts_with("kubernetes.io/"));
        let is_secret =
            sibling("kind").map(|kind| kind == "Secret").or_else(|| has_secret_type().then_some(true));
        return kubernetes_data(is_secret, says("apiVersion", "v1"));
    }
    declared(SecretKind::Key).filter(|_| is_private_number(key) && sibling("kty").is_some())
}

/// What the `data` of a Kubernetes object is. kubectl prints it before the kind, which is then unknown.
pub fn kubernetes_data(is_secret: Option<bool>, is_core: bool) -> Option<SecretName> {
    let certainty = match is_secret {
        Some(true) => Certainty::Declared,
        None if is_core => Certainty::Encoded,
        _ => return None,
    };
    Some(SecretName { kind: SecretKind::Secret, certainty, covers_members: true })
}

fn is_value_key(key: &str) -> bool {
    // The last three are those of Terraform's plans.
    (key.ends_with(['e', 'E']) && key.len() >= 5 && is_listed(key, "value ParameterValue OutputValue"))
        || matches!(key, "before" | "after" | "default")
}

fn is_data_key(key: &str) -> bool {
    matches!(key, "data" | "stringData")
}

/// The private parts of a JSON Web Key.
pub fn is_private_number(key: &str) -> bool {
    matches!(key, "d" | "p" | "q" | "dp" | "dq" | "qi" | "k")
}
