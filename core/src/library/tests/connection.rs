//! The mirror and the proxy that the user chose.

use super::*;

#[test]
fn a_mirror_is_asked_unless_the_environment_names_another() {
    let (world, mirror) = (World::new(), Hub::start());
    mirror.publish("acme/mirrored", &toy());
    world.library().set_mirror(Some(&format!(" {}/ ", mirror.endpoint))).unwrap();
    assert_is_toy(&pull(&world.library(), &format!("{}/acme/mirrored", mirror.endpoint)).unwrap());
    assert!(world.hub.requests("").is_empty());

    let overridden = world.library_with(|it| it.network.endpoint_is_from_environment = true);
    assert!(overridden.connection().unwrap().mirror_is_overridden);
    overridden.look_up(REPO, &Cancel::new()).unwrap();
    world.library().set_mirror(Some("")).unwrap();
    world.library().look_up(REPO, &Cancel::new()).unwrap();
}

#[test]
fn a_proxy_is_gone_through_unless_the_environment_names_another() {
    let (world, other) = (World::new(), Hub::start());
    other.publish("acme/other", &toy());
    let (chosen, ambient) = (world.hub.behind_proxy(), other.behind_proxy());
    let library = |from_environment: bool, trusted: &str| {
        fs::write(world.path("trusted.pem"), trusted).unwrap();
        world.library_with(|it| {
            it.network.endpoint = chosen.endpoint.to_owned();
            it.network.certificates = Some(world.path("trusted.pem"));
            it.network.proxy = ureq::Proxy::new(&ambient.address).ok();
            it.network.proxy_is_from_environment = from_environment;
        })
    };
    world.library().set_proxy(Some(&chosen.address)).unwrap();
    assert_is_toy(&pull(&library(false, &chosen.certificate_pem), REPO).unwrap());
    assert_is_toy(&pull(&library(true, &ambient.certificate_pem), "acme/other").unwrap());
}

#[test]
fn a_download_that_waits_out_an_outage_takes_up_a_new_mirror() {
    let (world, mirror) = (World::new(), Hub::start());
    mirror.publish(REPO, &toy());
    let library = world.library();
    world.hub.inject(WEIGHTS, [Fault::Status(503, "retry-after: 3000".into())]);
    library.enqueue(REPO, Goal::Have, &Cancel::new()).unwrap();
    until(|| matches!(download(&library, REPO)?.state, DownloadState::Waiting { .. }).then_some(()));
    library.set_mirror(Some(&mirror.endpoint)).unwrap();
    assert_is_toy(&finished(&library, REPO));
}

#[test]
fn addresses_are_taken_as_people_type_them_or_refused_with_an_example() {
    let world = World::new();
    let library = world.library();
    for proxy in ["proxy.example:8080", "socks5h://localhost:1080", "http://me:p%40ss@[::1]:3128/"] {
        library.set_proxy(Some(proxy)).unwrap();
    }
    library.set_mirror(Some("mirror.example/hub/")).unwrap();
    for proxy in
        ["me:secret@a b", "ftp://me:secret@a", "http://me:secret@a/proxy.pac", "/", "http://", "模型"]
    {
        let error = library.set_proxy(Some(proxy)).unwrap_err();
        assert!(error.message.contains("proxy.example") && !error.message.contains("secret"), "{proxy}");
    }
    for mirror in ["a b", "ftp://a", "https://a/?x", "https://"] {
        assert_fails(library.set_mirror(Some(mirror)), Reason::Invalid, &["mirror.example"]);
    }
    let Connection { mirror, proxy, .. } = library.connection().unwrap();
    assert_eq!(mirror.unwrap(), "https://mirror.example/hub");
    assert_eq!(proxy.unwrap(), "http://me:p%40ss@[::1]:3128/");
}
