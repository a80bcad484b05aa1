//! Checks the file and the evidence in it, and rebuilds what is derived.

use rusqlite::Connection;
use serde::Serialize;

use crate::json::Digest;
use crate::store::derived::lineage;
use crate::store::evidence::{PackedCatalog, unpack};
use crate::store::snapshot::recount;
use crate::store::sql::Queries;
use crate::store::{CatalogId, EvidenceId, Result, Store, StoreError, derived};

/// What was checked, and what is wrong with it.
#[derive(Debug, Default, Serialize)]
pub struct Checkup {
    pub evidence: usize,
    pub catalogs: usize,
    pub problems: Vec<String>,
}

/// How many rows were derived afresh.
#[derive(Debug, Serialize)]
pub struct Rebuilt {
    pub verdicts: usize,
    /// Each has its grade and its capability classes.
    pub catalogs: usize,
}

impl Store {
    /// Checks everything that cannot be rebuilt. Damage is a result here, not an error.
    pub fn check(&self) -> Result<Checkup> {
        let mut checkup = Checkup::default();
        for check in [check_pages, check_references, check_evidence, check_catalogs] {
            match check(&self.connection, &mut checkup) {
                Err(StoreError::Damaged(problem)) => checkup.problems.push(problem),
                other => other?,
            }
        }
        Ok(checkup)
    }

    /// Throws away everything that is derived and derives it again, all or nothing.
    pub fn rebuild(&mut self) -> Result<Rebuilt> {
        let snapshots = self.snapshots()?;
        self.write(|db| {
            for snapshot in snapshots.iter().filter(|snapshot| snapshot.finished_at.is_some()) {
                recount(db, snapshot.id)?;
            }
            lineage::replay(db)?;
            derived::clear(db)?;
            derived::complete(db)?;
            Ok(Rebuilt {
                verdicts: db.count("SELECT count(*) FROM verdict", [])? as usize,
                catalogs: db.count("SELECT count(*) FROM grade", [])? as usize,
            })
        })
    }
}

fn check_pages(db: &Connection, checkup: &mut Checkup) -> Result<()> {
    db.each("PRAGMA integrity_check", [], |row| {
        let text: String = row.get(0)?;
        let problems = text.lines().filter(|line| *line != "ok" && !line.starts_with("***"));
        checkup.problems.extend(problems.map(String::from));
        Ok(())
    })
}

fn check_references(db: &Connection, checkup: &mut Checkup) -> Result<()> {
    let problems: Vec<String> = db.all(
        "SELECT format('%d row(s) of `%s` refer to a missing row of `%s`', count(*), t.name, parent)
         FROM sqlite_schema t, pragma_foreign_key_check(t.name)
         WHERE t.type = 'table'
           AND t.name NOT IN ('latest', 'change', 'verdict', 'grade', 'capability')
         GROUP BY t.name, parent",
        [],
        |row| row.get(0),
    )?;
    checkup.problems.extend(problems);
    Ok(())
}

fn check_evidence(db: &Connection, checkup: &mut Checkup) -> Result<()> {
    db.each("SELECT id, kind, digest, body FROM evidence", [], |row| {
        let (id, kind): (EvidenceId, String) = (row.get(0)?, row.get(1)?);
        let found = unpack(&row.get::<_, Vec<u8>>(3)?).ok().map(|bytes| Digest::of(&bytes));
        if found.is_none() || found != row.get(2).ok() {
            checkup.problems.push(format!("evidence {id} ({kind}) does not match its hash"));
        }
        checkup.evidence += 1;
        Ok(())
    })
}

fn check_catalogs(db: &Connection, checkup: &mut Checkup) -> Result<()> {
    db.each("SELECT id, fingerprint FROM catalog ORDER BY id", [], |row| {
        let id: CatalogId = row.get(0)?;
        let sound = match PackedCatalog::load(db, id).and_then(|packed| packed.unpack()) {
            Err(StoreError::Damaged(_)) => false,
            catalog => row.get(1).ok() == Some(catalog?.fingerprint()),
        };
        if !sound {
            checkup.problems.push(format!("catalog {id} does not match its fingerprint"));
        }
        checkup.catalogs += 1;
        Ok(())
    })
}
