//! Which model of the catalogue to suggest: the best that runs well on the whole machine.

use super::machine::{Fit, Machine};

/// A model that is brisk on the processor alone is at home on a card that holds this much of it.
const NEARLY_ALL: f64 = 0.75;

pub(super) struct Needs {
    pub memory_bytes: u64,
    pub roomy_from_gigabytes: u64,
    /// `None` for a model that is slow without a graphics card.
    pub brisk_from_threads: Option<usize>,
}

/// An index into `models`, which are in order of size. The first is the starter, for when no other suits.
pub(super) fn best(models: &[Needs], machine: &Machine) -> usize {
    let for_processor = models.iter().rposition(|model| model.suits_processor(machine)).unwrap_or(0);
    let for_card = models.iter().rposition(|model| model.suits_card(machine)).unwrap_or(0);
    // A large model that is all on the card reads many times as fast as a larger one that leans on the processor.
    let is_large = for_card > 0 && models[for_card].brisk_from_threads.is_none();
    if is_large { for_card } else { for_card.max(for_processor) }
}

impl Needs {
    fn is_brisk(&self, machine: &Machine) -> bool {
        self.brisk_from_threads.is_some_and(|threads| machine.threads >= threads)
    }

    fn suits_processor(&self, machine: &Machine) -> bool {
        self.is_brisk(machine)
            && machine.fit_without_card(self.memory_bytes) == Fit::Fits
            && machine.memory_bytes / 1_000_000_000 >= self.roomy_from_gigabytes
    }

    fn suits_card(&self, machine: &Machine) -> bool {
        let held = machine.video_bytes().unwrap_or(0) as f64 / self.memory_bytes as f64;
        let enough = if self.is_brisk(machine) { NEARLY_ALL } else { 1.0 };
        held >= enough && machine.fit(self.memory_bytes) == Fit::Fits
    }
}

#[cfg(test)]
mod tests {
    use crate::library::catalogue::entries;
    use crate::library::machine::{CardFit, Fit, Machine};

    #[test]
    fn common_machines_are_offered_what_runs_well_on_them() {
        let (whole, part) = (Some(CardFit::Whole), Some(CardFit::Part));
        for (name, machine, id, card_fit) in [
            ("an old laptop", Machine::with(4, 4, None), "starter", None),
            ("a thin laptop", Machine::with(8, 8, None), "e2b", None),
            ("a small server", Machine::with(24, 2, None), "e2b", None),
            ("an office laptop", Machine::with(16, 8, None), "e4b", None),
            ("a MacBook Air", Machine { apple_silicon: true, ..Machine::with(16, 8, None) }, "e4b", None),
            ("a desktop with no card", Machine::with(32, 16, None), "26b-a4b", None),
            ("a large server", Machine::with(128, 64, None), "26b-a4b", None),
            ("an old desktop with a GTX 1060", Machine::with(8, 4, Some(6)), "e4b", whole),
            ("a laptop with an RTX 4060", Machine::with(16, 16, Some(8)), "e4b", whole),
            ("a desktop with an RTX 4060", Machine::with(32, 16, Some(8)), "26b-a4b", part),
            ("a desktop with an RTX 3060", Machine::with(32, 12, Some(12)), "12b", whole),
            ("a desktop with an RX 7800 XT", Machine::with(32, 16, Some(16)), "26b-a4b", part),
            ("a workstation with an RTX 4090", Machine::with(64, 32, Some(24)), "31b", whole),
        ] {
            let offered = entries(&machine).into_iter().filter(|entry| entry.recommended);
            let offered: Vec<_> = offered.map(|entry| (entry.id, entry.fit, entry.card_fit)).collect();
            assert_eq!(offered, [(id.to_owned(), Fit::Fits, card_fit)], "{name}");
        }
    }

    #[test]
    fn a_card_makes_room_for_a_larger_model() {
        let fits = [None, Some(4), Some(8)].map(|card| Machine::with(16, 8, card).fit(17_400_000_000));
        assert_eq!(fits, [Fit::TooLarge, Fit::Tight, Fit::Fits]);
    }
}
