//! Another service's tree of messages as one of Bezel's, in which questions and answers alternate.

use std::collections::HashMap;
use std::iter;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::chats::archive::ArchivedChat;
use crate::chats::{Answer, Ending, Part, Parts, StoredFile, title};

/// Times are in milliseconds since 1970.
pub(super) struct Conversation {
    pub uid: String,
    pub title: String,
    pub pinned: bool,
    pub created: Option<i64>,
    pub updated: Option<i64>,
    /// For the answers that name none.
    pub model: String,
    pub nodes: Vec<Node>,
    /// The id of the node at which the visible branch ends.
    pub current: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Author {
    User,
    /// The model or one of its tools. Several such nodes in a row are one answer.
    Model,
    /// The service's own, which it never showed.
    #[default]
    Hidden,
}

#[derive(Default)]
pub(super) struct Node {
    pub id: String,
    pub parent: Option<String>,
    pub author: Author,
    pub created: Option<i64>,
    /// A tool's result with no `call` belongs to the latest one.
    pub parts: Parts,
    pub assets: Vec<Asset>,
    pub model: Option<String>,
    pub thought_ms: u32,
    /// Unless it was finished.
    pub ending: Option<Ending>,
}

/// An attached file.
pub(super) struct Asset {
    pub id: String,
    pub name: String,
    /// Its content, where the conversation itself holds that.
    pub text: Option<String>,
}

impl Asset {
    /// What messages refer to until the file has been unpacked. No file has this hash, so it counts as missing.
    pub fn stand_in(&self) -> StoredFile {
        let hash = hex::encode(Sha256::digest(format!("a file yet to be imported: {}", self.id)));
        let mime = "application/octet-stream".to_owned();
        StoredFile {
            hash,
            mime,
            width: None,
            height: None,
            seconds: None,
            pieces: None,
            pages: None,
            notes: Vec::new(),
        }
    }

    fn archived(&self) -> Value {
        let mut file = json!(self.stand_in());
        file["name"] = json!(self.name);
        file
    }
}

impl Node {
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.assets.is_empty() && self.thought_ms == 0
    }

    fn is_shown(&self) -> bool {
        self.author == Author::User || (self.author == Author::Model && !self.is_empty())
    }
}

impl Conversation {
    /// `None` if its messages do not connect.
    pub fn archived(&self) -> Option<ArchivedChat> {
        let tree = Tree::of(self)?;
        let messages = tree.messages()?;
        let times = || self.nodes.iter().filter_map(|node| node.created);
        let title = title::tidy(&self.title).unwrap_or_else(|| {
            title::from_first_message(messages[0]["text"].as_str().unwrap_or_default(), &[])
        });
        let chat = json!({
            "uid": self.uid,
            "title": title,
            "pinned": self.pinned,
            "created": self.created.or(times().min()).unwrap_or_default(),
            "updated": self.updated.or(times().max()).or(self.created).unwrap_or_default(),
            "leaf": tree.answer_uid(tree.leaf()?),
            "messages": messages,
        });
        serde_json::from_value(chat).ok()
    }
}

/// The nodes that are shown, by their indices.
struct Tree<'a> {
    conversation: &'a Conversation,
    nodes: &'a [Node],
    parents: Vec<Option<usize>>,
    /// Oldest first. Those of `None` are the roots.
    children: HashMap<Option<usize>, Vec<usize>>,
    current: Option<usize>,
}

impl<'a> Tree<'a> {
    fn of(conversation: &'a Conversation) -> Option<Self> {
        let nodes = &conversation.nodes[..];
        let by_id: HashMap<_, _> = nodes.iter().enumerate().map(|(index, node)| (&node.id, index)).collect();
        if by_id.len() < nodes.len() {
            return None;
        }
        let index_of = |id: &Option<String>| by_id.get(id.as_ref()?).copied();
        let shown_at_or_above = |id: &Option<String>| {
            let upwards = iter::successors(index_of(id), |&index| index_of(&nodes[index].parent));
            upwards.take(nodes.len()).find(|&index| nodes[index].is_shown())
        };
        let mut shown: Vec<_> = (0..nodes.len()).filter(|&index| nodes[index].is_shown()).collect();
        shown.sort_by_key(|&index| nodes[index].created);
        let (mut parents, mut children) = (vec![None; nodes.len()], HashMap::<_, Vec<_>>::new());
        for &index in &shown {
            parents[index] = shown_at_or_above(&nodes[index].parent);
            children.entry(parents[index]).or_default().push(index);
        }
        let current = shown_at_or_above(&conversation.current).or(shown.last().copied());
        Some(Self { conversation, nodes, parents, children, current })
    }

    fn children(&self, parent: Option<usize>) -> &[usize] {
        self.children.get(&parent).map_or(&[], Vec::as_slice)
    }

    fn is_question(&self, index: usize) -> bool {
        self.nodes[index].author == Author::User
    }

    fn leaf(&self) -> Option<usize> {
        iter::successors(self.current, |&index| self.children(Some(index)).last().copied()).last()
    }

    /// In the archive's form, parents first. An answer is written out where it ends, so a fork in the middle of one
    /// gives two versions that begin alike. `None` if some nodes go round in a circle.
    fn messages(&self) -> Option<Vec<Value>> {
        let (mut messages, mut reached) = (Vec::new(), 0);
        let mut stack: Vec<_> = self.children(None).iter().rev().copied().collect();
        while let Some(index) = stack.pop() {
            reached += 1;
            let (node, children) = (&self.nodes[index], self.children(Some(index)));
            if self.is_question(index) {
                let parent = self.parents[index].map(|parent| self.answer_uid(parent));
                messages.push(self.question(index, parent, &node.parts.text(), &node.assets));
            } else if self.parents[index].is_none() {
                messages.push(self.question(index, None, "", &[]));
            }
            if children.is_empty() || children.iter().any(|&child| self.is_question(child)) {
                messages.push(self.answer(index));
            }
            stack.extend(children.iter().rev());
        }
        (reached > 0 && reached == self.children.values().map(Vec::len).sum::<usize>()).then_some(messages)
    }

    fn question(&self, index: usize, parent: Option<String>, text: &str, assets: &[Asset]) -> Value {
        json!({
            "uid": self.question_uid(index),
            "parent": parent,
            "created": self.created(index),
            "text": text,
            "attachments": assets.iter().map(Asset::archived).collect::<Vec<_>>(),
        })
    }

    /// The answer that ends at this node. If the node is a question, it got none, and this one is empty.
    fn answer(&self, last: usize) -> Value {
        let (mut nodes, mut asked) = (Vec::new(), last);
        while !self.is_question(asked) {
            nodes.push(&self.nodes[asked]);
            let Some(parent) = self.parents[asked] else { break };
            asked = parent;
        }
        nodes.reverse();
        let model = nodes.iter().rev().find_map(|node| node.model.as_ref());
        let answer = Answer {
            model: model.unwrap_or(&self.conversation.model).clone(),
            ending: nodes
                .last()
                .map_or(Some(Ending::Interrupted), |node| node.ending.or(Some(Ending::Finished))),
            thought_ms: nodes.iter().fold(0, |sum, node| node.thought_ms.saturating_add(sum)),
            ..Answer::default()
        };
        json!({
            "uid": self.answer_uid(last),
            "parent": self.question_uid(asked),
            "created": self.created(last),
            "parts": joined(&nodes),
            "attachments": nodes.iter().flat_map(|node| &node.assets).map(Asset::archived).collect::<Vec<_>>(),
            "answer": answer,
        })
    }

    fn created(&self, index: usize) -> i64 {
        self.nodes[index].created.or(self.conversation.created).unwrap_or_default()
    }

    // A chat that was branched off another repeats that one's ids.
    fn question_uid(&self, index: usize) -> String {
        format!("{}:q:{}", self.conversation.uid, self.nodes[index].id)
    }

    fn answer_uid(&self, index: usize) -> String {
        format!("{}:a:{}", self.conversation.uid, self.nodes[index].id)
    }
}

fn joined(nodes: &[&Node]) -> Parts {
    let (mut parts, mut latest_call, mut was_cut_off) = (Parts::default(), String::new(), false);
    for node in nodes {
        match (parts.last(), node.parts.first()) {
            (Some(Part::Text { .. }), Some(Part::Text { .. })) if !was_cut_off => parts.push_text("\n\n"),
            (Some(Part::Thought { .. }), Some(Part::Thought { .. })) => parts.push_thought("\n\n"),
            _ => {}
        }
        for mut part in node.parts.iter().cloned() {
            match &mut part {
                Part::ToolCall { id, .. } => latest_call.clone_from(id),
                Part::ToolResult { call, .. } if call.is_empty() => call.clone_from(&latest_call),
                _ => {}
            }
            parts.push(part);
        }
        was_cut_off = node.ending == Some(Ending::Length);
    }
    parts
}
