//! LiteLLM's `model_prices_and_context_window.json`: dollars per token, tiers as key suffixes, no dates.

use serde_json::Value;

use super::{Amount, MILLION, Model, Period, PriceFile, malformed};
use crate::error::Result;

const INPUT: &str = "input_cost_per_token";

pub(super) fn parse(entries: &Value) -> Result<PriceFile> {
    let mut file = PriceFile::default();
    for (name, entry) in entries.as_object().into_iter().flatten() {
        let period = period(entry).map_err(|cause| malformed(format!("{name}: {cause}")))?;
        file.models
            .extend(period.map(|period| (name.clone(), Model { aliases: Vec::new(), prices: vec![period] })));
    }
    if file.models.is_empty() {
        return Err(malformed(format!("no entry has both {INPUT} and output_cost_per_token")));
    }
    Ok(file)
}

/// `None` for a model that is not priced by the token.
fn period(entry: &Value) -> Result<Option<Period>, String> {
    let Some(base) = rates(entry, "")? else { return Ok(None) };
    let amount = |value: Option<f64>| value.and_then(|value| Amount::try_from(value).ok());
    let factor =
        |suffix: &str| amount(Some(entry[format!("{INPUT}_{suffix}")].as_f64()? / entry[INPUT].as_f64()?));
    let specific = |key: &str| amount(entry["provider_specific_entry"][key].as_f64());
    let mut above = None;
    if let Some(thousands) = long_context_threshold(entry) {
        let upper = rates(entry, &format!("_above_{thousands}k_tokens"))?;
        above = upper.map(|upper| Box::new(Period { tokens: u64::from(thousands) * 1000, ..upper }));
    }
    Ok(Some(Period {
        above,
        web_search: amount(entry["search_context_cost_per_query"]["search_context_size_medium"].as_f64()),
        fast: specific("fast").or_else(|| factor("priority")),
        ultrafast: factor("ultrafast"),
        flex: factor("flex"),
        regional: specific("us"),
        ..base
    }))
}

fn long_context_threshold(entry: &Value) -> Option<u32> {
    let threshold = |key: &String| {
        key.strip_prefix(INPUT)?.strip_prefix("_above_")?.strip_suffix("k_tokens")?.parse().ok()
    };
    entry.as_object()?.keys().filter_map(threshold).min()
}

/// The rates whose keys end in `suffix`, and the plain ones where there is no such key.
fn rates(entry: &Value, suffix: &str) -> Result<Option<Period>, String> {
    let rate = |key: &str| match entry.get(format!("{key}{suffix}")).unwrap_or(&entry[key]) {
        Value::Null => Ok(None),
        value => {
            let per_token = value.as_f64().ok_or_else(|| format!("{key} is {value}, which is no number"))?;
            Amount::try_from(per_token * MILLION).map(Some)
        }
    };
    let (Some(input), Some(output)) = (rate(INPUT)?, rate("output_cost_per_token")?) else { return Ok(None) };
    Ok(Some(Period {
        input,
        output,
        cache_read: rate("cache_read_input_token_cost")?,
        cache_write: rate("cache_creation_input_token_cost")?,
        cache_write_1h: rate("cache_creation_input_token_cost_above_1hr")?,
        ..Period::default()
    }))
}
