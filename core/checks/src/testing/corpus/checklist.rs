//! Holds the checklist to the corpus: a rule with a misspelt code or point would never come out both ways.

use std::collections::BTreeSet;

use crate::{Assessment, ChecklistItem, ItemStatus};

#[test]
fn every_machine_item_is_done_in_one_case_and_not_done_in_another() {
    let (mut done, mut not_done) = (BTreeSet::new(), BTreeSet::new());
    let machine_items = || ChecklistItem::all().iter().filter(|item| !item.is_manual());
    let used: BTreeSet<&str> = machine_items().flat_map(ChecklistItem::checks).collect();
    for (_, file) in super::files().iter().filter(|(id, _)| used.contains(id.as_str())) {
        for case in &file.cases {
            let evidence = case.site(file).evidence_with(|settings| case.adjust(settings));
            for result in Assessment::of(&evidence).checklist {
                match result.status {
                    ItemStatus::Done => done.insert(result.item.id),
                    ItemStatus::NotDone => not_done.insert(result.item.id),
                    _ => false,
                };
            }
        }
    }
    let outside =
        |seen: &BTreeSet<&str>| machine_items().map(|item| item.id).filter(|id| !seen.contains(id)).collect::<Vec<_>>();
    assert_eq!((outside(&done), outside(&not_done)), (vec![], vec![]), "never done, and never not done");
}
