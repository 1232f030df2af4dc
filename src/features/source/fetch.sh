# Checks out $SOURCE_REVISION of $SOURCE_URL into $SOURCE_DIR. $HOME is private to this container.
# With $SOURCE_REPORT it writes "COMMIT [HASH] [branch] [files=HASH]" to that file. With $SOURCE_MLPROJECT_LIMIT it also
# prints the MLproject, and with $SOURCE_PATHS the start of those files. With SOURCE_LFS=false, files in Git LFS stay pointers.
set -eu
umask 077

fail() {
  printf '%s\n' "$1" >"$HOME/cause"
  exit 1
}

has() { [ -s "$SOURCE_CREDENTIALS/$1" ]; }
# Secrets made from files tend to end in a line break, Windows ones in two characters.
value() { ! has "$1" || tr -d '\r\n' <"$SOURCE_CREDENTIALS/$1"; }
lines() { ! has "$1" || { tr -d '\r' <"$SOURCE_CREDENTIALS/$1" && echo; }; }

# Settings travel in the environment: no credential reaches a command line or the checkout.
export GIT_CONFIG_COUNT=0
setting() {
  export "GIT_CONFIG_KEY_$GIT_CONFIG_COUNT=$1" "GIT_CONFIG_VALUE_$GIT_CONFIG_COUNT=$2"
  GIT_CONFIG_COUNT=$((GIT_CONFIG_COUNT + 1))
}

# Credentials are offered to the repository's own server only, wherever its submodules or .lfsconfig point.
configure_https() {
  address=${SOURCE_URL#*://}
  server=${SOURCE_URL%%://*}://${address%%/*}
  if has bearerToken; then
    setting "http.$server.extraHeader" "Authorization: Bearer $TOKEN"
  elif has password; then
    has username || fail 'the Secret has a "password" and no "username"'
    USERNAME=$(value username)
    export USERNAME
    setting "credential.$server.helper" '!printf "username=%s\npassword=%s\n" "$USERNAME" "$PASSWORD"; :'
  fi
  for key in caFile ca.crt; do
    ! has $key || setting "http.$server.sslCAInfo" "$SOURCE_CREDENTIALS/$key"
  done
  ! has tls.crt || setting "http.$server.sslCert" "$SOURCE_CREDENTIALS/tls.crt"
  ! has tls.key || setting "http.$server.sslKey" "$SOURCE_CREDENTIALS/tls.key"
}

configure() {
  export GIT_TERMINAL_PROMPT=0 GIT_ALLOW_PROTOCOL=https:http:ssh:git GIT_SSH_VARIANT=ssh LC_ALL=C
  setting advice.detachedHead false
  setting gc.auto 0
  setting maintenance.auto false
  setting http.lowSpeedLimit 1
  setting http.lowSpeedTime 300
  # The image may have the LFS filter turned on, and a checkout must not download by itself.
  export GIT_LFS_SKIP_SMUDGE=1

  lines identity >"$HOME/identity"
  lines known_hosts >"$HOME/known_hosts"
  printf '#!/bin/sh\nprintf "%%s\\n" "$PASSWORD"\n' >"$HOME/passphrase"
  chmod +x "$HOME/passphrase"
  # Set for ssh alone: Git would answer any web server's request for a login with it.
  export GIT_SSH_COMMAND='SSH_ASKPASS="$HOME/passphrase" SSH_ASKPASS_REQUIRE=force ssh -F /dev/null \
    -i "$HOME/identity" -o IdentitiesOnly=yes -o PreferredAuthentications=publickey \
    -o StrictHostKeyChecking=yes -o UserKnownHostsFile="$HOME/known_hosts" -o ConnectTimeout=30 -o ServerAliveInterval=30'

  case $SOURCE_URL in
    http://* | https://*) configure_https ;;
    git://*) ;;
    *) has identity && has known_hosts || fail 'an SSH URL needs a secretRef with the keys "identity" and "known_hosts"' ;;
  esac
}

said() { grep -Eqi "$1" "$HOME/output"; }

# A blip of the network must not cost a run its only attempt.
may_try_again() {
  [ -n "$pause" ] &&
    said 'resolve host|no such host|to connect|connection (refused|reset|timed)|error: (5..|429)|early EOF' &&
    sleep "$pause"
}

remote() {
  for pause in 1 3 ''; do
    git "$@" >"$HOME/output" 2>&1 && return
    may_try_again || return 1
  done
}

fetch_failed() {
  if said "couldn't find remote ref"; then
    fail "$SOURCE_URL has no branch, tag or commit \"$SOURCE_REVISION\""
  elif said 'host key verification failed'; then
    fail 'the host key of the server is not in the "known_hosts" of the Secret'
  elif said 'authentication failed|could not read username|permission denied|error: 40[13]'; then
    fail "cannot log in to $1: check source.git.secretRef"
  elif said 'certificate'; then
    fail "cannot set up TLS with $1: a private authority goes in the \"ca.crt\" of the Secret"
  fi
  fail "cannot fetch $1"
}

# Git takes the tag without a word.
refuse_branch_beside_tag() {
  grep -Fq "$(printf "\ttag '%s' of " "$SOURCE_REVISION")" .git/FETCH_HEAD || return 0
  remote ls-remote --heads origin "refs/heads/$SOURCE_REVISION" || fetch_failed "$SOURCE_URL"
  tip=$(awk '$2 == "refs/heads/" ENVIRON["SOURCE_REVISION"] { print $1 }' "$HOME/output")
  : >"$HOME/output"
  [ "${tip:-$commit}" = "$commit" ] ||
    fail "\"$SOURCE_REVISION\" is both a tag and a branch of $SOURCE_URL, at different commits: \
set source.git.revision to refs/tags/$SOURCE_REVISION or refs/heads/$SOURCE_REVISION"
}

check_out() {
  git init -q --template= -b main .
  git remote add -- origin "$SOURCE_URL"
  if remote fetch -q --depth=1 --no-tags -- origin "$SOURCE_REVISION"; then
    wanted=FETCH_HEAD
    ! grep -q "[[:space:]]branch '" .git/FETCH_HEAD || kind=branch
  elif printf %s "$SOURCE_REVISION" | grep -Eqx '[0-9a-fA-F]{4,40}'; then
    # No server looks up an abbreviated commit, and some hand out only the tips of branches.
    remote fetch -q --tags origin || fetch_failed "$SOURCE_URL"
    wanted=$SOURCE_REVISION
  else
    fetch_failed "$SOURCE_URL"
  fi
  commit=$(git rev-parse -q --verify "$wanted^{commit}") ||
    fail "$SOURCE_URL has no branch, tag or commit \"$SOURCE_REVISION\""
  [ "$wanted" != FETCH_HEAD ] || refuse_branch_beside_tag
  remote checkout -q --detach "$commit" || fetch_failed "the files of $SOURCE_URL"
  [ -f .gitmodules ] || return 0
  remote submodule -q update --init --recursive --depth=1 && return
  remote submodule -q foreach --recursive 'git fetch -q --unshallow origin "+refs/heads/*:refs/remotes/origin/*" || :' || :
  remote submodule -q update --init --recursive --force || fetch_failed "a submodule of $SOURCE_URL"
}

is_pointer() {
  [ -f "$1" ] && head -c 64 "$1" | grep -Eq '^version https://(git-lfs|hawser)\.github\.com/spec/v1'
}

# Prints "SIZE PATH" for the smallest file of this repository that is still an LFS pointer. It needs no git-lfs.
smallest_pointer() {
  git ls-files -z -- ':(attr:filter=lfs)' | xargs -0r printf './%s\0' |
    xargs -0r sh -c 'find "$@" -prune -type f -size -1024c -exec awk "$0" {} +' '
      FNR == 1 { pointer = /^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\/v1/ }
      pointer && /^size [0-9]+/ { print $2, FILENAME }' | sort -n | head -n 1
}

configure_lfs() {
  export GIT_LFS_SKIP_SMUDGE=0
  setting filter.lfs.clean 'git-lfs clean -- %f'
  setting filter.lfs.process 'git-lfs filter-process'
  # With these, a repository's .lfsconfig could leave pointers for the program to read as data.
  setting lfs.fetchinclude ''
  setting lfs.fetchexclude ''
  setting lfs.skipdownloaderrors false
  setting lfs.activitytimeout 300
  # Sharing an SSH connection takes a socket in /tmp, which is read-only.
  setting lfs.ssh.automultiplex false
  has caFile || has ca.crt || return 0
  # The files may lie on another host than the repository, so the Secret's authority is added to the image's.
  known=$(git config http.sslCAInfo || echo "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}")
  { lines caFile && lines ca.crt && { [ ! -f "$known" ] || cat "$known"; }; } >"$HOME/authorities"
  setting http.sslCAInfo "$HOME/authorities"
}

lfs_failed() {
  name=$(realpath "$1")
  name=\"${name#"$(realpath "$SOURCE_DIR")"/}\"
  decline='or set source.git.lfs to false'
  if ! git lfs version >/dev/null 2>&1; then
    : >"$HOME/output"
    fail "$name is in Git LFS, and the image of container projectrun-source has no git-lfs: use one that has, $decline"
  elif said 'no space left'; then
    fail "cannot fetch $name from Git LFS: the disk is full: make room for twice the size of the files, $decline"
  elif said 'does not exist|\[404\]'; then
    fail "cannot fetch $name from Git LFS: the server does not have it: upload it with git lfs push --all, $decline"
  elif said 'credentials|authoriz|authenticat|permission denied'; then
    fail "cannot fetch $name from Git LFS: the server refused the login: check source.git.secretRef, \
which is not sent to another server than the repository's, $decline"
  elif said 'x509|certificate'; then
    fail "cannot fetch $name from Git LFS: a private authority goes in the \"ca.crt\" of the Secret"
  fi
  fail "cannot fetch $name from Git LFS: mend the cause, $decline"
}

# Replaces one pointer, in whichever repository it lies.
fetch_lfs_file() (
  path=$(realpath "$1")
  cd "${path%/*}"
  cp "$path" "$HOME/pointer"
  for pause in 1 3 ''; do
    git lfs smudge -- "${path##*/}" <"$HOME/pointer" >"$path" 2>"$HOME/output" && break
    may_try_again || lfs_failed "$path"
  done
  : >"$HOME/output"
)

fetch_lfs() {
  configure_lfs
  find . -name .git -prune >"$HOME/repositories"
  while IFS= read -r repository <&4; do
    cd "$SOURCE_DIR/${repository%.git}"
    left=$(smallest_pointer)
    if [ -z "$left" ]; then
      continue
    elif [ -n "${SOURCE_REPORT:-}" ]; then
      # The files may be huge, and are of no use here. One shows that the server and the login work.
      ! is_pointer "${left#* }" || fetch_lfs_file "${left#* }"
    else
      # It can succeed with files left out, so look at them again.
      pulled=true
      remote lfs pull origin || pulled=false
      first=$left left=$(smallest_pointer)
      [ -z "$left" ] || lfs_failed "${left#* }"
      $pulled || lfs_failed "${first#* }"
    fi
  done 4<"$HOME/repositories"
  : >"$HOME/output"
  cd "$SOURCE_DIR"
  [ -n "${SOURCE_MLPROJECT_LIMIT:-}" ] || return 0
  for file in "./$SOURCE_SUBPATH"/[Mm][Ll][Pp][Rr][Oo][Jj][Ee][Cc][Tt]; do
    ! is_pointer "$file" || { inside "$file" "${file##*/}" && fetch_lfs_file "$file"; }
  done
}
# A symbolic link in the repository could otherwise lead to the credentials.
is_inside() {
  case $(realpath "$1")/ in "$(realpath "$SOURCE_DIR")"/*) ;; *) false ;; esac
}
inside() { is_inside "$1" || fail "$2 is a link that leaves the repository"; }

# The log carries the file, which a termination message is too small for; its hash shows that all of it arrived.
print_mlproject() {
  for file in MLproject [Mm][Ll][Pp][Rr][Oo][Jj][Ee][Cc][Tt]; do
    [ -f "$file" ] || continue
    inside "$file" "$file"
    [ "$(wc -c <"$file")" -le "$SOURCE_MLPROJECT_LIMIT" ] ||
      fail "$file is larger than $((SOURCE_MLPROJECT_LIMIT / 1024)) KiB"
    base64 <"$file" >&3
    hash=$(sha256sum <"$file")
    return
  done
}

# The MLproject may name the environment's file, so any YAML file that it mentions goes too.
print_files() {
  {
    printf '%s\n' "$SOURCE_PATHS"
    [ -z "$hash" ] || grep -oE "[^]['\":{},[:space:]]+\.ya?ml" "$file" | awk '!seen[$0]++' | head -n 8
  } | while IFS= read -r path; do
    [ -f "./$path" ] && is_inside "./$path" || continue
    echo "file: $(printf %s "$path" | base64 | tr -d '\n') $(head -c "$SOURCE_PATHS_LIMIT" "./$path" | base64 | tr -d '\n')"
  done >"$HOME/files"
  cat "$HOME/files" >&3
  files=files=$(sha256sum <"$HOME/files")
}

fetch() {
  configure
  # The main container may run as any user, and must be able to write here.
  umask 000
  rm -rf "$SOURCE_DIR"
  mkdir "$SOURCE_DIR"
  cd "$SOURCE_DIR"
  hash= kind= files=
  check_out
  : >"$HOME/output"
  [ "${SOURCE_LFS:-}" = false ] || fetch_lfs
  find . -name .git -prune -exec rm -rf {} +
  [ -d "./$SOURCE_SUBPATH" ] || fail "subPath \"$SOURCE_SUBPATH\" is not a directory of commit $commit"
  inside "./$SOURCE_SUBPATH" "subPath \"$SOURCE_SUBPATH\""
  cd "./$SOURCE_SUBPATH"
  [ -z "${SOURCE_MLPROJECT_LIMIT:-}" ] || print_mlproject
  [ -z "${SOURCE_PATHS:-}" ] || print_files
  [ -z "${SOURCE_REPORT:-}" ] || echo "$commit" ${hash%% *} $kind ${files%% *} >"$SOURCE_REPORT"
}

# A server may echo what it was sent, and .gitmodules may hold a password.
redact() {
  awk 'function hide(text, secret,    at, done) {
         while (secret != "" && (at = index(text, secret))) {
           done = done substr(text, 1, at - 1) "***"
           text = substr(text, at + length(secret))
         }
         return done text
       }
       NF { print hide(hide($0, ENVIRON["PASSWORD"]), ENVIRON["TOKEN"]) }' |
    sed -E 's,(https?://)[^/@ ]*@,\1***@,g'
}

# The kubelet runs init containers again when it rebuilds a pod's sandbox: keep what the program has written.
[ ! -e "$HOME/done" ] || exit 0
PASSWORD=$(value password) TOKEN=$(value bearerToken)
export PASSWORD TOKEN
for file in output errors cause; do : >"$HOME/$file"; done

# In the background, so that the trap runs at once.
trap 'exit 143' TERM
fetch 3>&1 >"$HOME/errors" 2>&1 &
if wait $!; then
  : >"$HOME/done"
else
  cat "$HOME/output" "$HOME/errors" "$HOME/cause" | tail -n 20 | redact >&2
  exit 1
fi
