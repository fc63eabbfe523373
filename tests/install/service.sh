#!/bin/bash
# Runs as root in check.sh's virtual machine, where the package is installed: an owner's steps from
# docs/install.md and docs/operating.md, under a real systemd.
set -euo pipefail
[ -e /check/wornpath.deb ] || { echo "This is for the virtual machine of check.sh." >&2 && exit 2; }
exec >/dev/ttyS0 2>&1 # the journal would lose the last lines at power-off
# shellcheck source=tests/install/common.sh
. /check/common.sh
trap 'echo "FAILED: line $LINENO: $BASH_COMMAND"' ERR
trap 'journalctl --no-pager --unit wornpath --lines 25' EXIT

config=/etc/wornpath/wornpath.conf
store=/var/lib/wornpath/wornpath.db
site=http://localhost

server_pid() {
    systemctl show --value --property MainPID wornpath
}

dashboard() {
    curl --silent --fail --user "admin:$password" "http://127.0.0.1:8081/$1"
}

configure() {
    sed -i "s|^site =.*|site = $site/|; s|^listen =.*|listen = 0.0.0.0:$1|; s|^# access_log|access_log|" $config
}

write_site /srv/site
busybox httpd -p 127.0.0.1:3000 -h /srv/site

step "It is off, and does not start without a site"
refused systemctl is-enabled wornpath
refused systemctl is-active wornpath
refused systemctl start wornpath
systemctl stop wornpath
refused runuser -u nobody cat $config

step "An import before the first start leaves the store to the service"
configure 80
install -D -m 640 -g adm /dev/stdin /var/log/nginx/access.log <<END
192.0.2.7 - - [$(date +%d/%b/%Y:%T) +0000] "GET /index.html HTTP/1.1" 200 9 "-" "Mozilla/5.0 Firefox/120.0"
END
wornpathctl import /var/log/nginx/access.log*
[ "$(stat -c %U:%a $store)" = wornpath:600 ]

step "It learns on port 80, and any system call outside its filter would kill it"
install -D -m 644 /dev/stdin /run/systemd/system/wornpath.service.d/fatal.conf <<<$'[Service]\nSystemCallErrorNumber=kill'
systemctl daemon-reload
systemctl enable --now wornpath
pid=$(server_pid)
learns_and_suggests $site wornpathctl
for line in $'Seccomp:\t2' $'NoNewPrivs:\t1' $'CapEff:\t0000000000000400'; do grep -x "$line" "/proc/$pid/status"; done
refused nsenter --target "$pid" --mount touch /etc/written
nsenter --target "$pid" --mount test -w /var/lib/wornpath

step "The owner's commands and the dashboard"
password=$(wornpathctl password)
for path in '' metrics api/{health,overview,findings,map,groups,tuning}; do dashboard "$path" >/dev/null; done
prints c.html browse "$site/_wornpath/search?q=c" 124
wornpathctl report --html - >/root/report.html
wornpathctl backup /var/lib/wornpath/before-upgrade.db
wornpathctl import - </var/log/nginx/access.log
wornpathctl check

step "A reload refuses bad settings, and takes good ones"
printf '[panel]\nheadin = Onward\n' >>$config
refused systemctl reload wornpath

step "The access log rotates, also while the settings are bad"
logrotate --force /etc/logrotate.d/wornpath
eventually test -e /var/log/wornpath/access.log
browse $site/b.html 125 >/dev/null
eventually grep Firefox/125 /var/log/wornpath/access.log
grep -q Firefox/121 /var/log/wornpath/access.log.1
sed -i s/^headin/heading/ $config
systemctl reload wornpath
eventually prints Onward browse $site/a.html 124
[ "$(server_pid)" = "$pid" ]

step "An upgrade restarts it, and keeps the settings and the store"
dpkg --install /check/wornpath.deb
[ "$(server_pid)" != "$pid" ]
eventually prints Onward browse $site/a.html 124
eventually prints "href=\"$site/c.html\"" browse $site/a.html 124

step "HTTPS on port 443"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=localhost \
    -addext subjectAltName=DNS:localhost -keyout /root/privkey.pem -out /root/fullchain.pem
(cd /root && install -m 640 -g wornpath fullchain.pem privkey.pem /etc/wornpath/)
printf '[tls]\ncertificate = %s\nkey = %s\n[origin]\nca_file = %s\n' /etc/wornpath/{fullchain,privkey,fullchain}.pem >>$config
site=https://localhost
configure 443
systemctl restart wornpath
eventually prints "href=\"$site/c.html\"" browse $site/a.html 124
systemctl reload wornpath
refused prints status=31/SYS journalctl --unit wornpath

step "Removal stops it, and even a purge keeps the store; a new installation starts nothing"
pid=$(server_pid)
apt-get -y remove wornpath
[ ! -e "/proc/$pid" ]
grep -q Onward $config
apt-get -y purge wornpath
[ -s $store ]
for path in $config /var/log/wornpath /etc/systemd/system/multi-user.target.wants/wornpath.service; do
    [ ! -e "$path" ]
done
dpkg --install /check/wornpath.deb
refused systemctl is-enabled wornpath
refused systemctl is-active wornpath
dpkg --purge wornpath

step "The service of make install"
rm -r /var/lib/wornpath /etc/wornpath
userdel wornpath
cp -r /check/staged/* /
hash -r
systemd-sysusers
systemd-tmpfiles --create wornpath.conf
systemctl daemon-reload
site=http://localhost
configure 80
systemctl enable --now wornpath
learns_and_suggests $site wornpathctl
systemctl disable --now wornpath
step "The service passed"
