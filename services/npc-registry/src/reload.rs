//! Follows files that an operator replaces while we run.

use std::time::Duration;

const READ_EVERY: Duration = Duration::from_secs(1);
/// A file that is being written is empty or cut short for a moment, and a certificate comes before its key.
const SETTLES_IN: Duration = Duration::from_millis(200);

/// Calls `apply` with what `read` gives whenever that has changed from `current`, and then holds still.
/// `read` gives nothing if it could not tell.
pub async fn follow<T: PartialEq>(mut current: T, read: impl Fn() -> Option<T>, apply: impl Fn(&T)) {
    loop {
        tokio::time::sleep(READ_EVERY).await;
        let Some(new) = read().filter(|new| *new != current) else { continue };
        tokio::time::sleep(SETTLES_IN).await;
        if read().is_some_and(|again| again == new) {
            apply(&new);
            current = new;
        }
    }
}
