//! Hands lines from one thread to another, so that two stages of reading a large log run at once.

use std::sync::mpsc;

/// Lines travel in batches of about this size, or this many.
const BATCH_BYTES: usize = 48 * 1024;
const BATCH_LINES: usize = 1024;

struct Batch<T> {
    text: String,
    /// Each line's number, its end in the text, and what is known of it.
    lines: Vec<(u64, usize, T)>,
}

impl<T> Batch<T> {
    fn new() -> Self {
        Self { text: String::with_capacity(BATCH_BYTES), lines: Vec::with_capacity(BATCH_LINES) }
    }
}

/// Runs `produce` on this thread, and `consume` on another for each line that it passes on.
pub fn relay<T: Send, R>(
    produce: impl FnOnce(&mut dyn FnMut(u64, &str, T)) -> R,
    consume: impl FnMut(u64, &str, T) + Send,
) -> R {
    let (sender, batches) = mpsc::sync_channel(4);
    std::thread::scope(|scope| {
        let consumer = scope.spawn(move || receive(batches, consume));
        let result = send(sender, produce);
        consumer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        result
    })
}

/// As [`relay`], but `produce` is the one on another thread.
pub fn relay_here<T: Send, R: Send>(
    produce: impl FnOnce(&mut dyn FnMut(u64, &str, T)) -> R + Send,
    consume: impl FnMut(u64, &str, T),
) -> R {
    let (sender, batches) = mpsc::sync_channel(4);
    std::thread::scope(|scope| {
        let producer = scope.spawn(move || send(sender, produce));
        receive(batches, consume);
        producer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn send<T, R>(
    sender: mpsc::SyncSender<Batch<T>>,
    produce: impl FnOnce(&mut dyn FnMut(u64, &str, T)) -> R,
) -> R {
    let mut batch = Batch::new();
    let result = produce(&mut |number, text, known| {
        if batch.text.len() + text.len() > BATCH_BYTES || batch.lines.len() == BATCH_LINES {
            let _ = sender.send(std::mem::replace(&mut batch, Batch::new()));
        }
        batch.text += text;
        batch.lines.push((number, batch.text.len(), known));
    });
    let _ = sender.send(batch);
    result
}

fn receive<T>(batches: mpsc::Receiver<Batch<T>>, mut consume: impl FnMut(u64, &str, T)) {
    for Batch { text, lines } in batches {
        let mut start = 0;
        for (number, end, known) in lines {
            consume(number, &text[start..end], known);
            start = end;
        }
    }
}
