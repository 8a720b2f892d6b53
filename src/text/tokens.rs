//! Real token counts. The first call loads the vocabulary, which hooks and probes cannot afford.

/// The tokenizer behind every count. Claude's is not public, so counts for it are approximate.
pub const TOKENIZER: &str = "o200k_base";

pub fn count(text: &str) -> usize {
    bpe_openai::o200k_base().count(text)
}
