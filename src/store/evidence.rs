//! What servers sent: addressed by its hash, compressed, and stored once.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::io;

use rusqlite::Connection;
use serde::de::DeserializeOwned;
use zstd::bulk::{Compressor, Decompressor};

use super::derived::pipeline::Job;
use super::sql::Queries;
use super::{CatalogId, EvidenceId, Result, Store, StoreError};
use crate::json::{Digest, scan};
use crate::model::{Catalog, Challenge, Environment, Handshake, Tool};
use crate::text::escape::shorten;

/// How much of a text is repeated uncompressed, for those who read the database with SQL alone.
const READABLE_CHARS: usize = 500;

/// Far above any reply that is accepted, so a frame that claims more is damaged.
const MAX_UNPACKED_BYTES: usize = 1 << 30;

thread_local! {
    // Making a context costs more than using it on a tool.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub fn pack(bytes: &[u8]) -> Result<Vec<u8>> {
    Ok(COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(bytes))?)
}

fn unpacked_size(frame: &[u8]) -> Option<usize> {
    let size = zstd::zstd_safe::get_frame_content_size(frame).ok()??;
    usize::try_from(size).ok().filter(|size| *size <= MAX_UNPACKED_BYTES)
}

pub fn unpack(frame: &[u8]) -> Result<Vec<u8>> {
    unpacked_size(frame)
        .and_then(|size| DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(frame, size)).ok())
        .ok_or_else(|| StoreError::Damaged("compressed data cannot be unpacked".into()))
}

#[derive(Debug, Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Kind {
    Tool,
    Instructions,
    Handshake,
    Challenge,
    Environment,
}

/// The id of some bytes. When they are new they are stored, and `describe` is called.
fn intern(
    db: &Connection,
    kind: Kind,
    (digest, bytes): (Digest, &[u8]),
    describe: impl FnOnce(EvidenceId) -> Result<usize>,
) -> Result<EvidenceId> {
    let kind: &str = kind.into();
    let known = "SELECT id FROM evidence WHERE digest = ?1 AND kind = ?2";
    if let Some(id) = db.value(known, (digest, kind))? {
        return Ok(id);
    }
    let insert = "INSERT INTO evidence (digest, kind, body) VALUES (?1, ?2, ?3)";
    let id = EvidenceId(db.add(insert, (digest, kind, pack(bytes)?))?);
    describe(id)?;
    Ok(id)
}

fn hashed(bytes: &[u8]) -> (Digest, &[u8]) {
    (Digest::of(bytes), bytes)
}

fn readable(text: &str) -> Cow<'_, str> {
    shorten(text, READABLE_CHARS)
}

fn intern_tool(db: &Connection, tool: &Tool) -> Result<EvidenceId> {
    intern(db, Kind::Tool, (tool.digest(), tool.bytes()), |id| {
        let [name, description] = scan::members(tool.bytes(), ["name", "description"])
            .unwrap_or_default()
            .map(|member| member.and_then(scan::string));
        db.run(
            "INSERT INTO tool (id, name, description) VALUES (?1, ?2, ?3)",
            (id, readable(&name.unwrap_or_default()), description.as_deref().map(readable)),
        )
    })
}

pub fn intern_catalog(db: &Connection, catalog: &Catalog) -> Result<CatalogId> {
    let fingerprint = catalog.fingerprint();
    if let Some(id) = db.value("SELECT id FROM catalog WHERE fingerprint = ?1", [fingerprint])? {
        return Ok(id);
    }
    let instructions = (catalog.instructions.as_deref())
        .map(|text| intern(db, Kind::Instructions, hashed(text.as_bytes()), |_| Ok(0)))
        .transpose()?;
    let insert = "INSERT INTO catalog (fingerprint, instructions_id) VALUES (?1, ?2)";
    let id = CatalogId(db.add(insert, (fingerprint, instructions))?);
    let mut link = db.prepare_cached("INSERT INTO catalog_tool VALUES (?1, ?2, ?3)")?;
    for (tool, position) in catalog.tools.iter().zip(1_u32..) {
        link.execute((id, position, intern_tool(db, tool)?))?;
    }
    Ok(id)
}

pub fn intern_handshake(db: &Connection, handshake: &Handshake) -> Result<EvidenceId> {
    intern(db, Kind::Handshake, hashed(handshake.bytes()), |id| {
        let (name, version) = (handshake.server_name(), handshake.server_version());
        db.run(
            "INSERT INTO handshake (id, server_name, server_version) VALUES (?1, ?2, ?3)",
            (id, name.as_deref().map(readable), version.as_deref().map(readable)),
        )
    })
}

pub fn intern_challenge(db: &Connection, challenge: &Challenge) -> Result<EvidenceId> {
    let json = serde_json::to_vec(challenge).map_err(io::Error::from)?;
    intern(db, Kind::Challenge, hashed(&json), |id| {
        let header = challenge.www_authenticate.as_deref().map(readable);
        let url = challenge.resource_metadata_url.as_deref().map(readable);
        db.run("INSERT INTO challenge VALUES (?1, ?2, ?3)", (id, header, url))
    })
}

pub fn intern_environment(db: &Connection, environment: &Environment) -> Result<EvidenceId> {
    let json = serde_json::to_vec(environment).map_err(io::Error::from)?;
    intern(db, Kind::Environment, hashed(&json), |_| Ok(0))
}

fn load_packed(db: &Connection, id: EvidenceId) -> Result<Vec<u8>> {
    db.value("SELECT body FROM evidence WHERE id = ?1", [id])?
        .ok_or_else(|| StoreError::Damaged(format!("evidence {id} is missing")))
}

pub fn load(db: &Connection, id: EvidenceId) -> Result<Vec<u8>> {
    unpack(&load_packed(db, id)?)
}

pub fn load_json<T: DeserializeOwned>(db: &Connection, id: EvidenceId) -> Result<T> {
    serde_json::from_slice(&load(db, id)?)
        .map_err(|error| StoreError::Damaged(format!("evidence {id}: {error}")))
}

/// A catalog as it lies in the database, so that another thread can do the unpacking.
pub struct PackedCatalog {
    pub id: CatalogId,
    /// In the second of a [`PackedPair`], a tool that the first has too comes without its frame.
    tools: Vec<(EvidenceId, Option<Vec<u8>>)>,
    instructions: Option<Vec<u8>>,
}

impl PackedCatalog {
    pub fn load(db: &Connection, id: CatalogId) -> Result<Self> {
        Self::load_without(db, id, &HashSet::new())
    }

    fn load_without(db: &Connection, id: CatalogId, known: &HashSet<EvidenceId>) -> Result<Self> {
        let instructions: Option<EvidenceId> = db
            .value("SELECT instructions_id FROM catalog WHERE id = ?1", [id])?
            .ok_or_else(|| StoreError::Damaged(format!("catalog {id} is missing")))?;
        let listed = "SELECT tool_id FROM catalog_tool WHERE catalog_id = ?1 ORDER BY position";
        let tools: Vec<EvidenceId> = db.all(listed, [id], |row| row.get(0))?;
        let tool = |id| Ok((id, (!known.contains(&id)).then(|| load_packed(db, id)).transpose()?));
        Ok(Self {
            id,
            tools: tools.into_iter().map(tool).collect::<Result<_>>()?,
            instructions: instructions.map(|id| load_packed(db, id)).transpose()?,
        })
    }

    pub fn unpack(&self) -> Result<Catalog> {
        self.unpack_sharing(&HashMap::new())
    }

    fn unpack_sharing(&self, known: &HashMap<EvidenceId, &Tool>) -> Result<Catalog> {
        let tool = |(id, frame): &(EvidenceId, Option<Vec<u8>>)| match frame {
            Some(frame) => unpack(frame).map(Tool::from_bytes),
            None => Ok(known[id].clone()),
        };
        let instructions = self.instructions.as_deref().map(unpack).transpose()?;
        Ok(Catalog {
            tools: self.tools.iter().map(tool).collect::<Result<_>>()?,
            instructions: instructions.map(|text| String::from_utf8_lossy(&text).into_owned()),
        })
    }
}

impl Job for PackedCatalog {
    fn bytes(&self) -> usize {
        let frames = self.tools.iter().flat_map(|(_, frame)| frame).chain(&self.instructions);
        frames.filter_map(|frame| unpacked_size(frame)).sum()
    }
}

/// Two catalogs. A tool that is in both is read, unpacked and later parsed only once.
pub struct PackedPair([PackedCatalog; 2]);

impl PackedPair {
    pub fn load(db: &Connection, first: CatalogId, second: CatalogId) -> Result<Self> {
        let first = PackedCatalog::load(db, first)?;
        let known = first.tools.iter().map(|(id, _)| *id).collect();
        Ok(Self([first, PackedCatalog::load_without(db, second, &known)?]))
    }

    pub fn unpack(&self) -> Result<(Catalog, Catalog)> {
        let [first, second] = &self.0;
        let unpacked = first.unpack()?;
        let known = first.tools.iter().map(|(id, _)| *id).zip(&unpacked.tools).collect();
        let second = second.unpack_sharing(&known)?;
        Ok((unpacked, second))
    }
}

impl Job for PackedPair {
    fn bytes(&self) -> usize {
        self.0.iter().map(Job::bytes).sum()
    }
}

impl Store {
    /// A catalog, with its tools in the order in which they were first seen.
    pub fn catalog(&self, id: CatalogId) -> Result<Catalog> {
        PackedCatalog::load(&self.connection, id)?.unpack()
    }
}
