# shellcheck shell=sh
# Sourced. Debian's and Ubuntu's packages without root: apt keeps the machine's sources and keys
# but is given a state of its own under build/.

apt_state=$PWD/build/apt

apt_get() {
	apt-get -qq -o Dir::State::Lists="$apt_state/lists" -o Dir::Cache="$apt_state/cache" \
		-o Dir::Cache::Archives="$apt_state/debs" -o Debug::NoLocking=1 \
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 \
		-c "$apt_state/config" "$@"
}

# Fetches the package lists, unless they are less than a day old. Also locks the state, against
# `make -j`, until the calling subshell ends.
apt_update() {
	command -v apt-get >/dev/null || return 1
	mkdir -p "$apt_state/lists/partial" "$apt_state/cache" "$apt_state/debs/partial" || return 1
	exec 9>"$apt_state/lock" && flock 9
	[ -z "$(find "$apt_state/updated" -mtime 0 2>/dev/null)" ] || return 0
	# The machine's hooks expect root and the machine's own state.
	printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success \
		>"$apt_state/config"
	apt_get update || echo "apt could not read every source; going on with the rest" >&2
	ls "$apt_state"/lists/*Packages* >/dev/null 2>&1 && touch "$apt_state/updated"
}

# apt_unpack PACKAGE FOLDER: one package, without its dependencies. Prints its version.
apt_unpack() (
	apt_update && mkdir -p "$2" && cd "$2" && apt_get download "$1" >&2 &&
		dpkg-deb -x ./*.deb . && dpkg-deb -f ./*.deb Version && rm ./*.deb
)

# apt_download_beside PACKAGE FILE SHA256 TARGET: a file from the package's folder in the pool.
apt_download_beside() (
	apt_update || return 1
	uri=$(apt_get download --print-uris "$1" | cut -d "'" -f 2)
	[ -n "$uri" ] && /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User="$(id -un)" \
		download-file "${uri%/*}/$2" "$4" "SHA256:$3" >&2
)

# apt_unpack_missing PACKAGE FOLDER: the package and those it needs that are not installed.
apt_unpack_missing() (
	apt_update && mkdir -p "$2" && rm -f "$apt_state"/debs/*.deb &&
		apt_get install --yes --download-only --no-install-recommends "$1" >&2 || return 1
	for deb in "$apt_state"/debs/*.deb; do
		dpkg-deb -x "$deb" "$2" && rm "$deb" || return 1
	done
)
