//! The result of a selector or condition that may be impossible to evaluate.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    Known(bool),
    /// Either value is possible. Layout uses `assumed`, the more likely one.
    Unknown {
        assumed: bool,
    },
}

impl Default for Truth {
    fn default() -> Self {
        Self::TRUE
    }
}

impl Truth {
    pub const TRUE: Self = Self::Known(true);
    pub const FALSE: Self = Self::Known(false);
    pub const LIKELY: Self = Self::Unknown { assumed: true };
    pub const UNLIKELY: Self = Self::Unknown { assumed: false };

    pub fn get_assumed_value(self) -> bool {
        let (Self::Known(assumed) | Self::Unknown { assumed }) = self;
        assumed
    }

    pub fn is_unknown(self) -> bool {
        matches!(self, Self::Unknown { .. })
    }

    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::FALSE, _) | (_, Self::FALSE) => Self::FALSE,
            (Self::TRUE, result) | (result, Self::TRUE) => result,
            _ => Self::Unknown { assumed: self.get_assumed_value() && other.get_assumed_value() },
        }
    }

    pub fn or(self, other: Self) -> Self {
        !(!self).and(!other)
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Known(value) => Self::Known(!value),
            Self::Unknown { assumed } => Self::Unknown { assumed: !assumed },
        }
    }
}
