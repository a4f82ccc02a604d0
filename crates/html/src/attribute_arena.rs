//! Stores the attributes of all elements contiguously. With one allocation for each element, every traversal of the DOM
//! would incur one cache miss for each element.

use std::cell::OnceCell;
use std::ops::{Deref, Range};
use std::rc::Rc;

use html5ever::Attribute;

/// The attributes of a document that is being parsed.
pub struct AttributeArena {
    attributes: Vec<Attribute>,
    /// Shared with each [`AttributeList`], and set by [`AttributeArena::freeze_lists`].
    frozen_attributes: Rc<OnceCell<Vec<Attribute>>>,
}

/// The attributes of one element. Dereferencing it panics until [`AttributeArena::freeze_lists`] has been called.
pub struct AttributeList {
    frozen_attributes: Rc<OnceCell<Vec<Attribute>>>,
    range: Range<u32>,
}

impl AttributeArena {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { attributes: Vec::with_capacity(capacity), frozen_attributes: Rc::default() }
    }

    /// Moves `attributes` into the arena. The emptied vector keeps its capacity.
    #[inline]
    pub fn allocate_list(&mut self, attributes: &mut Vec<Attribute>) -> AttributeList {
        let start = self.attributes.len() as u32;
        self.attributes.append(attributes);
        AttributeList { frozen_attributes: self.frozen_attributes.clone(), range: start..self.attributes.len() as u32 }
    }

    /// Returns the attributes of `list`, which this arena allocated.
    pub fn get_attributes(&self, list: &AttributeList) -> &[Attribute] {
        &self.attributes[list.get_range()]
    }

    /// Transfers ownership of the attributes to the allocated lists.
    pub fn freeze_lists(self) {
        self.frozen_attributes.get_or_init(|| self.attributes);
    }
}

impl AttributeList {
    #[inline]
    fn get_range(&self) -> Range<usize> {
        self.range.start as usize..self.range.end as usize
    }
}

/// Creates a list with its own storage, for an element that is edited after parsing.
impl FromIterator<Attribute> for AttributeList {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Self {
        let attributes = Vec::from_iter(attributes);
        Self { range: 0..attributes.len() as u32, frozen_attributes: Rc::new(attributes.into()) }
    }
}

impl Deref for AttributeList {
    type Target = [Attribute];

    #[inline]
    fn deref(&self) -> &[Attribute] {
        &self.frozen_attributes.get().expect("`freeze_lists` has been called")[self.get_range()]
    }
}

impl<'a> IntoIterator for &'a AttributeList {
    type Item = &'a Attribute;
    type IntoIter = std::slice::Iter<'a, Attribute>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
