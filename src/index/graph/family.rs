//! Groups of languages that can refer to each other's names, and how each finds one.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Python,
    JavaScript,
    Rust,
    Go,
    Jvm,
    C,
    CSharp,
    Ruby,
    Php,
    Other,
}

impl Family {
    pub fn of(language: &str) -> Self {
        match language {
            "python" => Self::Python,
            "javascript" | "jsx" | "typescript" | "tsx" | "vue" | "svelte" | "html" => Self::JavaScript,
            "rust" => Self::Rust,
            "go" => Self::Go,
            "java" | "kotlin" => Self::Jvm,
            "c" | "cpp" => Self::C,
            "csharp" => Self::CSharp,
            "ruby" => Self::Ruby,
            "php" => Self::Php,
            _ => Self::Other,
        }
    }

    /// Whether a method reaches its siblings without `this`.
    pub fn has_implicit_this(self) -> bool {
        matches!(self, Self::Jvm | Self::C | Self::CSharp | Self::Ruby | Self::Other)
    }

    /// Whether a name of one file is seen by the others without an import of it.
    pub fn has_global_names(self) -> bool {
        matches!(self, Self::C | Self::CSharp | Self::Ruby | Self::Php | Self::Other)
    }

    /// Whether another file can add members to a type.
    pub fn has_open_types(self) -> bool {
        !matches!(self, Self::Python | Self::JavaScript | Self::Jvm | Self::Php)
    }

    /// Whether `name` belongs to the language when nothing in scope defines it.
    pub fn is_builtin(self, name: &str) -> bool {
        const PYTHON: &str = "abs all any bool bytes dict dir enumerate filter float format hash id input int iter len \
            list map max min next object open print property range repr round set sorted str sum tuple type zip";
        const JAVASCRIPT: &[&str] = &[
            "Array", "Buffer", "Date", "Error", "JSON", "Map", "Math", "Number", "Object", "Promise",
            "Reflect", "RegExp", "Set", "String", "Symbol", "URL", "console", "document", "process",
        ];
        const RUST: &[&str] = &[
            "Box", "Err", "None", "Ok", "Option", "Result", "Some", "String", "Vec", "alloc", "core", "drop",
            "std",
        ];
        match self {
            Self::Python => PYTHON.split(' ').any(|builtin| builtin == name),
            Self::Go => ["append", "close", "copy", "delete", "error", "len", "make", "new"].contains(&name),
            Self::JavaScript => JAVASCRIPT.contains(&name),
            Self::Rust => RUST.contains(&name),
            _ => false,
        }
    }
}
