//! A hub that says no or cannot be reached, and the token.

use std::net::TcpListener;
use std::time::SystemTime;

use keyring_core::api::CredentialStoreApi;

use super::*;

const TOKEN: &str = "hf_secret";

fn with_token(world: &World) -> Library {
    world.library_with(|it| it.tokens.environment = Some(TOKEN.to_owned()))
}

fn last_authorization(world: &World, library: &Library) -> Option<String> {
    library.look_up(REPO, &Cancel::new()).unwrap();
    world.hub.requests("").pop().unwrap().authorization
}

#[test]
fn each_refusal_has_its_own_message_and_names_what_was_asked() {
    let gated = Fault::Status(403, "x-error-code: GatedRepo".into());
    for (fault, reason, words) in [
        (status(401), Reason::Refused, "asks for an access token"),
        (status(403), Reason::Refused, "refused access"),
        (gated, Reason::Refused, "accept its terms"),
        (status(404), Reason::NotFound, "does not have it"),
        (status(429), Reason::HubBusy, "limiting requests"),
        (status(500), Reason::HubBusy, "500"),
    ] {
        for (suffix, subject) in [("/revision/main", REPO), (WEIGHTS, WEIGHTS)] {
            let world = World::new();
            world.hub.inject(suffix, vec![fault.clone(); 6]);
            assert_fails(pull(&world.library(), REPO), reason, &[subject, words]);
        }
    }
}

#[test]
fn a_wrong_token_is_blamed_but_never_shown() {
    let world = World::new();
    world.hub.inject("/revision/main", [status(401), status(401)]);
    let error = pull(&with_token(&world), REPO).unwrap_err();
    assert!(error.message.contains("did not accept your access token") && !error.message.contains(TOKEN));
    let error = world.library().set_token(Some("hf_secret\nx")).unwrap_err();
    assert!(error.message.contains("malformed") && !error.message.contains(TOKEN));
}

#[test]
fn an_expired_token_does_not_cost_a_public_repo() {
    let world = World::new();
    world.hub.expire(TOKEN);
    assert_is_toy(&pull(&with_token(&world), REPO).unwrap());
    // Once for the listing, and once for the download.
    assert_eq!(world.hub.requests("").iter().filter(|request| request.authorization.is_some()).count(), 2);

    world.hub.publish("acme/gated", &toy());
    world.hub.inject(WEIGHTS, [Fault::Status(401, "x-error-code: GatedRepo".into())]);
    assert_fails(pull(&with_token(&world), "acme/gated"), Reason::Refused, &["may have expired"]);
}

#[test]
fn a_refusal_before_the_first_byte_leaves_nothing_behind() {
    let world = World::new();
    world.hub.inject(".json", [status(403)]);
    assert_fails(pull(&world.library(), REPO), Reason::Refused, &[".json of acme/toy"]);
    assert!(world.library().downloads().unwrap().is_empty());
    assert!(!world.home.models().join("models--acme--toy").exists());
}

#[test]
fn no_network_is_told_from_a_sign_in_page() {
    let world = World::new();
    let closed = format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let library = world.library_with(|it| it.network.endpoint = closed);
    assert_fails(pull(&library, REPO), Reason::Unreachable, &[REPO, "127.0.0.1 cannot be reached"]);

    world.hub.inject("/revision/main", vec![status(200); 3]);
    assert_fails(pull(&world.library(), REPO), Reason::Interrupted, &[REPO, "sign-in page"]);
}

#[test]
fn offline_mode_makes_no_request() {
    let world = World::new();
    assert_fails(
        pull(&world.library_with(|it| it.network.offline = Some("HF_HUB_OFFLINE")), REPO),
        Reason::Invalid,
        &["HF_HUB_OFFLINE"],
    );
    assert!(world.hub.requests("").is_empty());
}

#[test]
fn retry_after_is_honoured() {
    let world = World::new();
    for suffix in ["/revision/main", WEIGHTS] {
        world.hub.inject(suffix, [Fault::Status(429, "retry-after: 1".into())]);
    }
    assert_is_toy(&pull(&world.library(), REPO).unwrap());
    for suffix in ["/revision/main", WEIGHTS] {
        let requests = world.hub.requests(suffix);
        assert!(
            requests[1].time - requests[0].time >= Duration::from_secs(1),
            "{suffix} was asked for too soon"
        );
    }
}

#[test]
fn a_spent_rate_limit_says_how_long_to_wait_and_another_does_not() {
    let world = World::new();
    let limited = |limits: &str| {
        world.hub.inject("/revision/main", [Fault::Status(429, format!("RateLimit: {limits}"))]);
        world.library().look_up(REPO, &Cancel::new())
    };
    assert_fails(limited(r#""api";r=0;t=255"#), Reason::HubBusy, &["Try again in 255 s"]);
    assert_fails(limited(r#""pages";r=9;t=300, "api"; r=0; t=55"#), Reason::HubBusy, &["Try again in 55 s"]);
    for limits in [r#""api";r=12;t=255"#, "r=0;t=-1", "nonsense"] {
        limited(limits).unwrap();
    }

    world.hub.inject(WEIGHTS, [Fault::Status(429, r#"ratelimit: "resolvers";r=0;t=200"#.into())]);
    let (cancel, mut wait) = (Cancel::new(), 0);
    let stopped = world.library().pull(REPO, &cancel, |download| {
        if let DownloadState::Waiting { seconds_left, .. } = download.state {
            wait = seconds_left;
            cancel.cancel();
        }
    });
    assert!(stopped.is_err() && (100..=200).contains(&wait), "{wait}");
}

#[test]
fn a_distant_retry_after_is_reported_instead_of_sat_out() {
    let world = World::new();
    let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
    world.hub.inject("/revision/main", [Fault::Status(429, format!("retry-after: {tomorrow}"))]);
    assert_fails(pull(&world.library(), REPO), Reason::HubBusy, &["Try again in 3600 s"]);
    assert_eq!(world.hub.requests("").len(), 1);
}

#[test]
fn the_token_follows_a_redirect_within_the_hub_but_not_to_another_host() {
    let (world, cdn) = (World::new(), Hub::start());
    let path = format!("/{REPO}/resolve/{}/{WEIGHTS}", cdn.publish(REPO, &toy()));
    let to = |location: String| Fault::Status(302, format!("location: {location}"));
    let (within, away) = (to(path.clone()), to(format!("{}{path}", cdn.endpoint)));
    world.hub.inject(WEIGHTS, [within, away.clone(), away]);
    cdn.inject(WEIGHTS, [Fault::CutAfter(PART)]);

    assert_is_toy(&pull(&with_token(&world), REPO).unwrap());
    assert!(
        world
            .hub
            .requests("")
            .iter()
            .all(|request| request.authorization.as_deref() == Some("Bearer hf_secret"))
    );
    let seen: Vec<_> =
        cdn.requests("").into_iter().map(|request| (request.authorization, request.range_start)).collect();
    assert_eq!(seen, [(None, None), (None, Some(PART))]);
}

#[test]
fn a_company_proxy_works_once_its_certificate_is_trusted() {
    let world = World::new();
    let proxy = world.hub.behind_proxy();
    let trusting = |pem: &str| {
        fs::write(world.path("trusted.pem"), pem).unwrap();
        world.library_with(|it| {
            it.network.endpoint = proxy.endpoint.to_owned();
            it.network.proxy = ureq::Proxy::new(&proxy.address).ok();
            it.network.certificates = Some(world.path("trusted.pem"));
        })
    };
    let another = world.hub.behind_proxy().certificate_pem;
    assert_fails(
        pull(&trusting(&another), REPO),
        Reason::Certificate,
        &["hub.invalid", "company proxy", "SSL_CERT_FILE"],
    );
    assert_fails(pull(&trusting("nonsense"), REPO), Reason::Certificate, &["trusted.pem"]);
    assert_is_toy(&pull(&trusting(&proxy.certificate_pem), REPO).unwrap());
}

#[test]
fn the_token_outlasts_a_restart_in_the_keychain_and_in_no_file() {
    let (world, store) = (World::new(), keyring_core::mock::Store::new().unwrap());
    let start = || {
        let store = store.clone();
        world.library_with(|it| {
            it.tokens.keychain = Box::new(move || store.build("Bezel", "huggingface", None))
        })
    };
    start().set_token(Some(" hf_secret\n")).unwrap();
    assert_eq!(start().storage().unwrap().token, Some(TokenSource::Keychain));
    assert_eq!(last_authorization(&world, &start()).unwrap(), "Bearer hf_secret");
    assert!(!fs::read_to_string(world.home.data().join("models.json")).unwrap().contains(TOKEN));

    start().set_token(None).unwrap();
    assert_eq!(last_authorization(&world, &start()), None);
    assert!(store.build("Bezel", "huggingface", None).unwrap().get_password().is_err());
}

#[test]
fn without_a_keychain_the_token_lasts_one_run_and_then_the_login_serves() {
    let world = World::new();
    fs::write(world.path("token"), "hf_login\n").unwrap();
    let library = world.library();
    library.set_token(Some(TOKEN)).unwrap();
    assert_eq!(library.storage().unwrap().token, Some(TokenSource::Memory));
    assert_eq!(last_authorization(&world, &library).unwrap(), "Bearer hf_secret");
    assert_eq!(last_authorization(&world, &world.library()).unwrap(), "Bearer hf_login");
}
