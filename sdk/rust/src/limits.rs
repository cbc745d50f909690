//! The server's limits, and ways to keep within them.

use std::time::Duration;

/// Jobs or reports in one request.
pub const MAX_ITEMS: usize = 1000;
/// A request, less the envelope around its items.
pub const MAX_ITEMS_BYTES: usize = (2 << 20) - (8 << 10);
pub const MAX_RESULT_BYTES: usize = 1 << 20;
pub const MAX_PROGRESS_BYTES: usize = 16 << 10;
pub const MAX_ERROR_BYTES: usize = 8 << 10;
pub const MAX_LOG_LINE_BYTES: usize = 1 << 10;
pub const MAX_LOG_LINES: usize = 1000;
pub const MAX_FOLLOW_UPS: usize = 100;
/// Short enough for the gateways that allow a request 30 seconds.
pub const LONG_POLL: Duration = Duration::from_secs(20);

/// Returns how many leading entries fit in one request, given the items and bytes of each. The first always counts,
/// so that callers make progress.
pub fn fitting(entries: impl Iterator<Item = (usize, usize)>) -> usize {
    let (mut all_items, mut all_bytes) = (0, 0);
    let fits = |&(index, (items, bytes)): &(usize, (usize, usize))| {
        all_items += items;
        all_bytes += bytes + 1; // and a comma
        index == 0 || (all_items <= MAX_ITEMS && all_bytes <= MAX_ITEMS_BYTES)
    };
    entries.enumerate().take_while(fits).count()
}

/// Rounds up, so that a short duration never turns into none.
pub fn whole_secs(duration: Duration) -> u64 {
    duration.as_secs().saturating_add(u64::from(duration.subsec_nanos() > 0))
}

/// Cuts text to at most `limit` bytes, between characters.
pub fn cut(text: String, limit: usize) -> String {
    const MARK: char = '…';
    if text.len() <= limit {
        return text;
    }
    let end = (0..=limit - MARK.len_utf8()).rfind(|&index| text.is_char_boundary(index)).unwrap_or(0);
    format!("{}{MARK}", &text[..end])
}
