//! Arrow arrays as table values. Times become ISO 8601 text, and nested values JSON.

use std::fmt::Write;
use std::hash::Hash;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, date};
use polars_arrow::array::{
    Array, BinaryViewArray, BooleanArray, FixedSizeBinaryArray, ListArray, PrimitiveArray, StructArray,
    Utf8ViewArray,
};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::datatypes::{ArrowDataType as Type, TimeUnit};
use polars_arrow::offset::OffsetsBuffer;
use polars_arrow::types::NativeType;

use crate::probe::table::model::Value;
use crate::text::number;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const MAX_REPEATED_VALUES: usize = 10_000;

type Compute = Box<dyn for<'a> Fn(usize, &'a mut String) -> Value<'a>>;

pub struct Reader {
    validity: Option<Bitmap>,
    values: Values,
}

enum Values {
    Text(Utf8ViewArray),
    Binary(BinaryViewArray),
    FixedBinary(FixedSizeBinaryArray),
    List(OffsetsBuffer<i64>, Box<Reader>),
    Struct(Vec<(String, Reader)>),
    Computed(Compute),
}

impl Reader {
    /// The error says what is not supported.
    pub fn new(array: &dyn Array) -> Result<Self, String> {
        let values = values(array)
            .ok_or_else(|| format!("its type, {}, is not supported", type_name(array.dtype())))?;
        Ok(Self { validity: array.validity().filter(|validity| validity.unset_bits() > 0).cloned(), values })
    }

    #[inline]
    pub fn get<'a>(&'a self, index: usize, scratch: &'a mut String) -> Value<'a> {
        if self.validity.as_ref().is_some_and(|validity| !validity.get_bit(index)) {
            return Value::Null;
        }
        match &self.values {
            Values::Text(array) => Value::Text(array.value(index)),
            Values::Binary(array) => binary(array.value(index)),
            Values::FixedBinary(array) => binary(array.value(index)),
            Values::Computed(compute) => compute(index, scratch),
            Values::List(..) | Values::Struct(_) => {
                *scratch = number::json_text(&self.json(index));
                Value::Nested(scratch)
            }
        }
    }

    fn json(&self, index: usize) -> serde_json::Value {
        match &self.values {
            _ if self.validity.as_ref().is_some_and(|validity| !validity.get_bit(index)) => {
                serde_json::Value::Null
            }
            Values::List(offsets, items) => {
                let (start, end) = offsets.start_end(index);
                (start..end).map(|item| items.json(item)).collect()
            }
            Values::Struct(fields) => {
                fields.iter().map(|(name, field)| (name.clone(), field.json(index))).collect()
            }
            _ => self.get(index, &mut String::new()).to_json(),
        }
    }
}

fn values(array: &dyn Array) -> Option<Values> {
    Some(match array.dtype().to_storage() {
        Type::Null => Values::Computed(Box::new(|_, _| Value::Null)),
        Type::Boolean => {
            let array = cast::<BooleanArray>(array)?;
            Values::Computed(Box::new(move |index, _| Value::Bool(array.value(index))))
        }
        Type::Int8 => integers::<i8>(array)?,
        Type::Int16 => integers::<i16>(array)?,
        Type::Int32 => integers::<i32>(array)?,
        Type::Int64 => integers::<i64>(array)?,
        Type::UInt8 => integers::<u8>(array)?,
        Type::UInt16 => integers::<u16>(array)?,
        Type::UInt32 => integers::<u32>(array)?,
        Type::UInt64 => computed(array, |number: u64, out| decimal(number.into(), 0, out))?,
        Type::Float16 => computed(array, |real: polars_utils::float16::pf16, _| Value::Real(real.into()))?,
        // Widened as it is, 1.1 would read 1.100000023841858.
        Type::Float32 => computed(array, |real: f32, _| {
            Value::Real(zmij::Buffer::new().format(real).parse().unwrap_or(real.into()))
        })?,
        Type::Float64 => computed(array, |real: f64, _| Value::Real(real))?,
        &Type::Decimal(_, scale) => computed(array, move |digits: i128, out| decimal(digits, scale, out))?,
        Type::Date32 => computed(array, |days: i32, out| day(days, out))?,
        &Type::Time32(unit) => {
            computed(array, move |ticks: i32, out| time_of_day(duration(ticks.into(), unit), out))?
        }
        &Type::Time64(unit) => {
            computed(array, move |ticks: i64, out| time_of_day(duration(ticks, unit), out))?
        }
        &Type::Timestamp(unit, _) => {
            computed(array, move |ticks: i64, out| moment(duration(ticks, unit), out))?
        }
        Type::Utf8View => Values::Text(cast(array)?),
        Type::BinaryView => Values::Binary(cast(array)?),
        Type::FixedSizeBinary(_) => Values::FixedBinary(cast(array)?),
        Type::LargeList(_) => {
            let list = cast::<ListArray<i64>>(array)?;
            Values::List(list.offsets().clone(), Box::new(Reader::new(list.values().as_ref()).ok()?))
        }
        Type::Struct(fields) => {
            let arrays = cast::<StructArray>(array)?;
            let named = fields.iter().zip(arrays.values());
            let readers =
                named.map(|(field, array)| Some((field.name.to_string(), Reader::new(array.as_ref()).ok()?)));
            Values::Struct(readers.collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

/// Indices of `array`, each with how many values it stands for; `None` if that would not be much shorter.
pub fn repeats(array: &dyn Array) -> Option<Vec<(usize, u64)>> {
    fn of<K: Hash + Eq>(
        keys: impl Iterator<Item = K>,
        validity: Option<&Bitmap>,
    ) -> Option<Vec<(usize, u64)>> {
        let (mut seen, mut nulls) = (foldhash::HashMap::default(), None);
        for (index, key) in keys.enumerate() {
            if validity.is_some_and(|validity| !validity.get_bit(index)) {
                nulls.get_or_insert((index, 0)).1 += 1;
            } else if seen.len() < MAX_REPEATED_VALUES {
                seen.entry(key).or_insert((index, 0)).1 += 1;
            } else {
                return None;
            }
        }
        Some(seen.into_values().chain(nulls).collect())
    }
    let (any, validity) = (array.as_any(), array.validity());
    // A view is a short text itself, or its place; a dictionary gives every repeat the same place.
    if let Some(texts) = any.downcast_ref::<Utf8ViewArray>() {
        of(texts.views().iter().map(|view| view.as_u128()), validity)
    } else if let Some(integers) = any.downcast_ref::<PrimitiveArray<i32>>() {
        of(integers.values().iter(), validity)
    } else {
        of(any.downcast_ref::<PrimitiveArray<i64>>()?.values().iter(), validity)
    }
}

pub fn type_name(dtype: &Type) -> String {
    match dtype.to_storage() {
        Type::Utf8View => "text".to_owned(),
        Type::BinaryView | Type::FixedSizeBinary(_) => "binary".to_owned(),
        Type::Date32 => "date".to_owned(),
        Type::Time32(_) | Type::Time64(_) => "time".to_owned(),
        Type::Timestamp(_, None) => "timestamp".to_owned(),
        Type::Timestamp(_, Some(_)) => "timestamp (UTC)".to_owned(),
        Type::LargeList(item) => format!("list<{}>", type_name(item.dtype())),
        Type::Struct(fields) => {
            let fields: Vec<String> =
                fields.iter().map(|field| format!("{} {}", field.name, type_name(field.dtype()))).collect();
            format!("struct<{}>", fields.join(", "))
        }
        other => format!("{other:?}").to_lowercase().replace(' ', ""),
    }
}

fn cast<A: Clone + 'static>(array: &dyn Array) -> Option<A> {
    array.as_any().downcast_ref().cloned()
}

fn computed<T: NativeType>(
    array: &dyn Array,
    convert: impl for<'a> Fn(T, &'a mut String) -> Value<'a> + 'static,
) -> Option<Values> {
    let array = cast::<PrimitiveArray<T>>(array)?;
    Some(Values::Computed(Box::new(move |index, scratch| convert(array.value(index), scratch))))
}

fn integers<T: NativeType + Into<i64>>(array: &dyn Array) -> Option<Values> {
    computed(array, |integer: T, _| Value::Integer(integer.into()))
}

/// Older writers do not mark their text as text.
fn binary(bytes: &[u8]) -> Value<'_> {
    let is_readable = |text: &&str| !text.contains(|c: char| c.is_control() && !c.is_whitespace());
    str::from_utf8(bytes).ok().filter(is_readable).map_or(Value::Blob(bytes), Value::Text)
}

fn decimal(digits: i128, scale: usize, out: &mut String) -> Value<'_> {
    out.clear();
    let _ = write!(
        out,
        "{}{:0width$}",
        if digits < 0 { "-" } else { "" },
        digits.unsigned_abs(),
        width = scale + 1
    );
    if scale > 0 {
        out.insert(out.len() - scale, '.');
    }
    Value::Number(out)
}

fn duration(ticks: i64, unit: TimeUnit) -> SignedDuration {
    match unit {
        TimeUnit::Second => SignedDuration::from_secs(ticks),
        TimeUnit::Millisecond => SignedDuration::from_millis(ticks),
        TimeUnit::Microsecond => SignedDuration::from_micros(ticks),
        TimeUnit::Nanosecond => SignedDuration::from_nanos(ticks),
    }
}

fn day(days: i32, out: &mut String) -> Value<'_> {
    let (year, at) = civil(SignedDuration::from_hours(i64::from(days) * 24));
    written(format_args!("{year:04}-{:02}-{:02}", at.month(), at.day()), out)
}

fn moment(since_epoch: SignedDuration, out: &mut String) -> Value<'_> {
    let (year, at) = civil(since_epoch);
    written(format_args!("{year:04}-{:02}-{:02} {}", at.month(), at.day(), at.time()), out)
}

/// The year, which may be far past 9999, and the same day and time in the calendar's present cycle.
fn civil(since_epoch: SignedDuration) -> (i64, DateTime) {
    const CYCLE_SECONDS: i64 = 146_097 * 86_400;
    let (cycles, seconds) = (since_epoch.as_secs() / CYCLE_SECONDS, since_epoch.as_secs() % CYCLE_SECONDS);
    let at = EPOCH.saturating_add(SignedDuration::new(seconds, since_epoch.subsec_nanos()));
    (i64::from(at.year()) + cycles * 400, at)
}

fn time_of_day(since_midnight: SignedDuration, out: &mut String) -> Value<'_> {
    written(format_args!("{}", Time::midnight().wrapping_add(since_midnight)), out)
}

fn written<'a>(text: std::fmt::Arguments<'_>, out: &'a mut String) -> Value<'a> {
    out.clear();
    let _ = out.write_fmt(text);
    Value::Text(out)
}
