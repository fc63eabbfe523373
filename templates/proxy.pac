// Sends the hosts that wornpath opens through it, and everything else directly.
function FindProxyForURL(url, host) {
    var settings = SETTINGS;
    for (var i = 0; i < settings.hosts.length; i++) {
        if (shExpMatch(host, settings.hosts[i])) {
            return "PROXY " + settings.proxy;
        }
    }
    return "DIRECT";
}
