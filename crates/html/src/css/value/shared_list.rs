//! The representation of list-valued properties.

use std::sync::Arc;

/// A reference-counted list that is `None` when empty, so that cloning most styles updates no reference count.
pub type SharedList<T> = Option<Arc<[T]>>;

/// Returns the items of `list`, or an empty slice for `None`.
pub fn get_list_items<T>(list: &SharedList<T>) -> &[T] {
    list.as_deref().unwrap_or_default()
}
