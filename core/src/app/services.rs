//! What all windows share. Each service owns its state and its locks, and is handed only those that it uses.

use std::sync::Arc;
use std::thread;

use bezel_engine::LoadOptions;

use crate::answers::Answers;
use crate::api::LocalApi;
use crate::attachments::Attachments;
use crate::chats::{ChatId, Chats, FileStore};
use crate::citations::Citations;
use crate::context::Context;
use crate::drafts::Drafts;
use crate::embedders::Embedders;
use crate::error::Result;
use crate::events::Event;
use crate::folders::Folders;
use crate::home::Home;
use crate::library::Library;
use crate::model_manager::ModelManager;
use crate::models::Models;
use crate::pictures::Pictures;
use crate::queue::Queue;
use crate::readings::Readings;
use crate::settings::{Settings, SettingsFile};
use crate::tools::Tools;
use crate::windows::Windows;

pub(super) struct Services {
    pub home: Home,
    pub settings: Arc<SettingsFile>,
    pub windows: Arc<Windows>,
    pub chats: Arc<Chats>,
    pub attachments: Arc<Attachments>,
    pub readings: Readings,
    pub pictures: Pictures,
    pub citations: Citations,
    pub folders: Arc<Folders>,
    pub library: Library,
    pub models: Arc<Models>,
    pub manager: ModelManager,
    pub drafts: Arc<Drafts>,
    pub answers: Arc<Answers>,
    pub queue: Arc<Queue>,
    pub api: Arc<LocalApi>,
    pub tools: Arc<Tools>,
}

impl Services {
    pub fn new(home: Home) -> Self {
        let settings = Arc::new(SettingsFile::open(home.data()));
        let windows = Arc::new(Windows::default());
        let chats = Arc::new(Chats::new(home.clone()));
        let attachments = Arc::new(Attachments::new(FileStore::of(&home), chats.temporary_files.clone()));
        let library = Library::open(&home);
        let on_change = {
            let windows = windows.clone();
            move |model| windows.emit(Event::Model { model })
        };
        let models = Arc::new(Models::new(library.clone(), settings.clone(), home.cache(), on_change));
        let tools = Arc::new(Tools::new(settings.clone(), {
            let windows = windows.clone();
            move || windows.emit(Event::ToolsChanged)
        }));
        let embedders = Arc::new(Embedders::new(Some(library.clone()), None, LoadOptions::default()));
        let folders = Arc::new(Folders::new(
            home.clone(),
            chats.clone(),
            embedders.clone(),
            models.clone(),
            windows.clone(),
        ));
        let context = Context {
            chats: chats.clone(),
            attachments: attachments.clone(),
            settings: settings.clone(),
            tools: tools.clone(),
            models: models.clone(),
            folders: folders.clone(),
        };
        let drafts = Arc::new(Drafts::new(context.clone()));
        models.when_ready({
            // Weak, since these hold the models.
            let (windows, drafts, folders) =
                (windows.clone(), Arc::downgrade(&drafts), Arc::downgrade(&folders));
            move || {
                let (Some(drafts), Some(folders)) = (drafts.upgrade(), folders.upgrade()) else { return };
                folders.wake();
                for window in windows.all() {
                    drafts.read_ahead(&window);
                }
            }
        });
        let answers = Arc::new(Answers::new(context, windows.clone()));
        let queue = Arc::new(Queue {
            chats: chats.clone(),
            drafts: drafts.clone(),
            answers: answers.clone(),
            models: models.clone(),
            windows: windows.clone(),
            served: Default::default(),
        });
        Self {
            manager: ModelManager::new(library.clone(), models.clone(), folders.clone()),
            api: LocalApi::new(settings.clone(), models.clone(), library.clone(), answers.clone(), embedders)
                .into(),
            answers,
            queue,
            readings: Readings::new(attachments.clone(), models.clone()),
            pictures: Pictures { chats: chats.clone(), attachments: attachments.clone() },
            citations: Citations::new(chats.clone(), attachments.clone()),
            folders,
            home,
            settings,
            windows,
            chats,
            attachments,
            library,
            models,
            drafts,
            tools,
        }
    }

    /// Returns at once. `model` is what the command line named.
    pub fn start(&self, model: Option<&str>) {
        match model {
            Some(model) => self.models.load_named(model),
            None => self.models.load_chosen(),
        }
        self.api.start();
        let folders = self.folders.clone();
        // This opens the chats too. A failure is met again, and shown, when the page asks for a chat.
        thread::spawn(move || drop(folders.sync()));
    }

    /// Settings that cannot be saved apply all the same.
    pub fn save_settings(&self, new: Settings) -> Result<()> {
        new.validate()?;
        LocalApi::validate(&new)?;
        let old = self.settings.get().settings;
        let saved = self.settings.update(|saved| saved.settings = new.clone());
        if (new.api_port, &new.api_origins, &new.api_hosts)
            != (old.api_port, &old.api_origins, &old.api_hosts)
        {
            self.api.restart();
        }
        if new.theme != old.theme {
            for window in self.windows.all() {
                window.host.set_theme(new.theme);
            }
        }
        if (new.context, new.device, new.speculation) != (old.context, old.device, old.speculation) {
            self.models.load_chosen();
        }
        saved
    }

    pub fn unload_model(&self) {
        self.models.unload();
        self.attachments.forget_all();
    }

    /// Only hides the chat. It is erased by `purge_chat`, or at the next start.
    pub fn delete_chat(&self, chat: ChatId) -> Result<()> {
        self.queue.stop(chat)?;
        self.drafts.stop_attaching_to(chat);
        self.chats.store_of(chat)?.set_deleted(chat, true)
    }

    pub fn purge_chat(&self, chat: ChatId) -> Result<()> {
        let Some(uid) = self.chats.store_of(chat)?.purge(chat)? else { return Ok(()) };
        if let Ok(model) = self.models.loaded() {
            model.engine.forget(&uid);
        }
        self.attachments.forget_deleted();
        self.folders.file_indexes.lock().take();
        self.folders.sync()
    }
}
