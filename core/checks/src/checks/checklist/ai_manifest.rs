use super::{Note, Tally, json_object};
use crate::check::Run;
use crate::evidence::Resource;
use crate::protocols::discovery::{Stop, well_known};
use crate::protocols::node::{Kind, Node};
use crate::protocols::{mcp, openapi};
use crate::{Check, Evidence, Gap, Level, Place};

pub const CHECK: Check = Check {
    id: "ai-manifest",
    revision: 1,
    level: Level::Warn,
    title: "/.well-known/ai is valid, and what it points to answers",
    why: "It is a proposal that few agents read, but those that do trust its addresses.",
    fix: "Serve a JSON object with `capabilities`, and with working URLs in `api.spec`, `mcp.endpoint` and `llms.index`.",
    run: Run::Site(|evidence| Ok(tally(evidence).outcome(CHECK.id))),
};

const POINTS: [&str; 5] = ["valid", "capabilities", "api-spec", "mcp-endpoint", "llms-index"];

pub(super) fn tally(evidence: &Evidence) -> Tally {
    let mut tally = Tally::new("there is no manifest with such a member, or no MCP server card");
    tally.attempt(&POINTS, |tally| read(evidence, tally));
    tally
}

fn read(evidence: &Evidence, tally: &mut Tally) -> Result<(), Gap> {
    let place = well_known("ai");
    let Some((file, root)) = json_object(evidence, &place, POINTS[0], tally)? else {
        tally.lacks(&place, &POINTS[..2], "there is no readable /.well-known/ai");
        return Ok(());
    };
    tally
        .add(&place, Note::extra(POINTS[1], root.get("capabilities").is(Kind::FilledList), "it lists no capabilities"));
    // The Internet-Draft's layout has none of the three pointers.
    if root.has("aiendpoint") {
        let lacking = lacking_from_draft(&root);
        let note =
            Note::required(POINTS[0], lacking.is_none(), "/.well-known/ai lacks a member that its draft requires");
        tally.add(&place, note.showing(lacking.unwrap_or_default()));
        return Ok(());
    }
    tally.add(&place, Note::extra(POINTS[0], true, ""));
    let target = |group: &str, name: &str| {
        let href = root.get(group).get(name).text();
        evidence.scope().resolve(&file.url, href).filter(|_| !href.is_empty())
    };
    let is_description = |file: &Resource| {
        Ok(openapi::parse(file)?.is_ok_and(|root| root.get("openapi").or(root.get("swagger")).is_some()))
    };
    tally.attempt(&POINTS[2..3], |tally| follow(evidence, POINTS[2], target("api", "spec"), is_description, tally));
    tally.attempt(&POINTS[4..], |tally| {
        follow(
            evidence,
            POINTS[4],
            target("llms", "index"),
            |file| Ok(file.markdown()?.titles().next().is_some()),
            tally,
        )
    });
    match (target("mcp", "endpoint"), mcp::find(evidence)) {
        (Some(_), _) => tally.add(&place, Note::extra(POINTS[3], true, "")),
        (None, Ok(_)) => {
            tally.add(&place, Note::extra(POINTS[3], false, "the site has an MCP server card, but no mcp.endpoint"))
        }
        (None, Err(Stop::Unseen(gaps))) => gaps.into_iter().for_each(|gap| tally.unseen(&POINTS[3..4], gap)),
        (None, Err(_)) => {}
    }
    Ok(())
}

fn lacking_from_draft(root: &Node<'_>) -> Option<String> {
    let capabilities = root.get("capabilities");
    if !capabilities.is(Kind::FilledList) {
        return Some(capabilities.path);
    }
    let of_service = ["name", "description"].map(|name| root.get("service").get(name));
    let of_each =
        capabilities.items().flat_map(|own| ["id", "description", "endpoint", "method"].map(|name| own.get(name)));
    of_service.into_iter().chain(of_each).find(|member| !member.is(Kind::Text)).map(|member| member.path)
}

fn follow(
    evidence: &Evidence,
    point: &'static str,
    target: Option<Place>,
    is_right: fn(&Resource) -> Result<bool, Gap>,
    tally: &mut Tally,
) -> Result<(), Gap> {
    let note = match target {
        None => Note::extra(point, false, "the manifest lacks this member"),
        Some(target) => match evidence.linked_file(&target)? {
            Ok(file) => Note::advised(point, is_right(file)?, "/.well-known/ai points to a file of another kind")
                .showing(target.without_query()),
            Err(fault) => Note::advised(point, false, "/.well-known/ai points to a file that is not there")
                .showing(format!("{} {fault}", target.without_query())),
        },
    };
    tally.add(&well_known("ai"), note);
    Ok(())
}
