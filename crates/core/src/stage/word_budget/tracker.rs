//! Decides which undisplayed words fit in the budget of a record.

use foldhash::HashMap;

use super::words::{Exemption, WORD_WEIGHT, Word, for_each_word};

/// The undisplayed words that any record may contain. A word that is also displayed costs half.
const BASE_BUDGET: usize = 32 * WORD_WEIGHT;
/// A record that keeps more undisplayed words than this, including exempt ones, is labeled.
const MAX_UNLABELED_WEIGHT: usize = 40 * WORD_WEIGHT;
/// How often one word may be charged if it is never displayed.
const MIN_REPETITION_LIMIT: usize = 12 * WORD_WEIGHT;
/// Each displayed occurrence of a word raises its repetition limit by this many occurrences.
const REPETITIONS_PER_DISPLAYED_OCCURRENCE: usize = 3;
/// The links of a long page repeat more words, so the repetition limit is at least its word count divided by this.
const DISPLAYED_WORDS_PER_REPETITION: usize = 25;
/// A page with hundreds of links exceeds any small budget. Common spans therefore also have an allowance of one
/// undisplayed word for this many displayed words, in which a displayed word is not charged. A record that uses it is
/// labeled.
const DISPLAYED_WORDS_PER_ALLOWED_WORD: usize = 2;
/// The largest cost of a span that can use the allowance.
const MAX_COMMON_SPAN_COST: usize = 40 * WORD_WEIGHT;
/// The words that refused spans may keep in total, such as the hosts of links.
const FALLBACK_BUDGET: usize = 16 * WORD_WEIGHT;

/// The words of one undisplayed span.
#[derive(Default)]
pub(super) struct Charge {
    pub words: Vec<Word>,
    /// Whether typical documents have many such spans, so that this one can use the allowance.
    pub is_common_span: bool,
    /// Whether the span is refused regardless of its words.
    pub is_forbidden: bool,
}

impl Charge {
    /// Appends `words` as words that are never refused, but that count towards the label.
    pub fn with_retained_words(mut self, words: Vec<Word>) -> Self {
        self.words.extend(words.into_iter().map(|word| Word { exemption: Some(Exemption::Retained), ..word }));
        self
    }

    pub fn new(words: Vec<Word>, is_common_span: bool) -> Self {
        Self { words, is_common_span, is_forbidden: false }
    }
}

/// Returns whether `charges` fit in the budget regardless of the displayed text, which then need not be read.
pub(super) fn fits_minimum_budget<'a>(mut charges: impl Iterator<Item = &'a Charge>) -> bool {
    let mut total_weight = 0;
    charges.all(|charge| {
        total_weight += charge.words.iter().map(|word| word.weight).sum::<usize>();
        !charge.is_forbidden && total_weight <= MIN_REPETITION_LIMIT
    })
}

/// The total weights of one word's occurrences.
#[derive(Clone, Copy, Default)]
struct WordUsage {
    displayed_weight: usize,
    undisplayed_weight: usize,
}

/// The total weights of a span's words that have a cost.
#[derive(Clone, Copy, Default)]
struct Cost {
    /// Of the words that are matched by a displayed occurrence.
    displayed_weight: usize,
    undisplayed_weight: usize,
}

impl Cost {
    fn get_discounted_total(self) -> usize {
        self.displayed_weight.div_ceil(2) + self.undisplayed_weight
    }
}

/// The remaining budgets of one record. Costs have the unit of [`Word::weight`].
pub(super) struct BudgetTracker {
    usage_by_hash: HashMap<u64, WordUsage>,
    displayed_weight: usize,
    used_budget: usize,
    used_allowance: usize,
    used_fallback_budget: usize,
    has_used_allowance: bool,
    /// The weight of the kept words that have an [`Exemption`].
    exempt_weight: usize,
}

impl BudgetTracker {
    /// Creates a tracker that counts the displayed occurrences of `undisplayed_words`.
    pub fn new<'a>(undisplayed_words: impl Iterator<Item = &'a Word>) -> Self {
        Self {
            usage_by_hash: undisplayed_words.map(|word| (word.hash, WordUsage::default())).collect(),
            displayed_weight: 0,
            used_budget: 0,
            used_allowance: 0,
            used_fallback_budget: 0,
            has_used_allowance: false,
            exempt_weight: 0,
        }
    }

    pub fn add_displayed_text(&mut self, text: &str) {
        for_each_word(text, |word| {
            self.displayed_weight += word.weight;
            if let Some(usage) = self.usage_by_hash.get_mut(&word.hash) {
                usage.displayed_weight += word.weight;
            }
        });
    }

    /// Returns whether the record keeps more undisplayed words than its budget.
    pub fn is_over_budget(&self) -> bool {
        self.has_used_allowance
            || self.used_budget + self.used_fallback_budget + self.exempt_weight > MAX_UNLABELED_WEIGHT
    }

    /// Charges the budget or else the allowance, and returns whether either was sufficient.
    pub fn try_charge(&mut self, charge: &Charge) -> bool {
        !charge.is_forbidden
            && self.try_add_words(&charge.words, |tracker, cost| {
                try_consume(&mut tracker.used_budget, cost.get_discounted_total(), BASE_BUDGET)
                    || charge.is_common_span && tracker.try_use_allowance(cost)
            })
    }

    fn try_use_allowance(&mut self, cost: Cost) -> bool {
        let allowance = self.displayed_weight / DISPLAYED_WORDS_PER_ALLOWED_WORD;
        let is_within_limit = cost.get_discounted_total() <= MAX_COMMON_SPAN_COST
            && try_consume(&mut self.used_allowance, cost.undisplayed_weight, allowance);
        self.has_used_allowance |= is_within_limit;
        is_within_limit
    }

    /// Charges the `words` that remain of a refused span, and returns whether they fit in the fallback budget.
    pub fn try_charge_fallback(&mut self, words: &[Word]) -> bool {
        self.try_add_words(words, |tracker, cost| {
            try_consume(&mut tracker.used_fallback_budget, cost.get_discounted_total(), FALLBACK_BUDGET)
        })
    }

    /// Counts `words` as undisplayed if none occurs too often and `try_consume_cost` accepts their cost.
    fn try_add_words(&mut self, words: &[Word], try_consume_cost: impl FnOnce(&mut Self, Cost) -> bool) -> bool {
        let (mut cost, mut exceeds_repetition_limit) = (Cost::default(), false);
        let iter_limited_words = || words.iter().filter(|word| word.exemption != Some(Exemption::Retained));
        for word in iter_limited_words() {
            let usage = self.usage_by_hash.entry(word.hash).or_default();
            usage.undisplayed_weight += word.weight;
            let repetition_limit = (MIN_REPETITION_LIMIT
                + usage.displayed_weight * REPETITIONS_PER_DISPLAYED_OCCURRENCE)
                .max(self.displayed_weight / DISPLAYED_WORDS_PER_REPETITION);
            exceeds_repetition_limit |= usage.undisplayed_weight > repetition_limit;
            match word.exemption {
                Some(_) => {}
                // One displayed occurrence discounts only one undisplayed occurrence.
                None if usage.undisplayed_weight <= usage.displayed_weight => cost.displayed_weight += word.weight,
                None => cost.undisplayed_weight += word.weight,
            }
        }
        let is_accepted = !exceeds_repetition_limit && try_consume_cost(self, cost);
        if is_accepted {
            self.exempt_weight +=
                words.iter().filter(|word| word.exemption.is_some()).map(|word| word.weight).sum::<usize>();
        } else {
            iter_limited_words()
                .for_each(|word| self.usage_by_hash.entry(word.hash).or_default().undisplayed_weight -= word.weight);
        }
        is_accepted
    }
}

fn try_consume(used_amount: &mut usize, cost: usize, limit: usize) -> bool {
    let is_within_limit = *used_amount + cost <= limit;
    *used_amount += if is_within_limit { cost } else { 0 };
    is_within_limit
}
