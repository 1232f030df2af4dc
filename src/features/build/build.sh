# Builds the project in the working directory, pushes it, and reports the digest as its termination message.
set -eu
# One stream keeps the lines in order, so that the last is the cause.
exec 2>&1

fail() {
  printf '%s\n' "$1"
  exit 1
}

# Buildah looks for a registry's login in these three places, in this order.
export XDG_RUNTIME_DIR="$HOME/run" XDG_CONFIG_HOME="$HOME/.config"
set -- "$XDG_RUNTIME_DIR/containers/auth.json" "$XDG_CONFIG_HOME/containers/auth.json" "$HOME/.docker/config.json"
for login in "$BUILD_CREDENTIALS"/*/.dockerconfigjson "$BUILD_CREDENTIALS"/*/config.json; do
  [ -f "$login" ] && [ $# -gt 0 ] || continue
  mkdir -p "${1%/*}"
  ln -sf "$login" "$1"
  shift
done

mkdir -p "$XDG_RUNTIME_DIR" "$XDG_CONFIG_HOME/containers/registries.conf.d"
# "python:3.12" means what it means to Docker and to the kubelet.
echo 'unqualified-search-registries = ["docker.io"]' >"$XDG_CONFIG_HOME/containers/registries.conf.d/docker.conf"
# Buildah's own images ask for FUSE, a device that pods lack.
export CONTAINERS_STORAGE_CONF="${CONTAINERS_STORAGE_CONF:-$HOME/storage.conf}"
cat >"$HOME/storage.conf" <<END
[storage]
driver = "${STORAGE_DRIVER:-overlay}"
graphroot = "$HOME/storage"
runroot = "$HOME/run/storage"
END
# Any other user than root has only its own ID to give to an image's files.
[ "$(id -u)" = 0 ] || printf '[storage.options]\nignore_chown_errors = "true"\n' >>"$HOME/storage.conf"
export TMPDIR="$HOME" BUILDAH_ISOLATION=chroot

# Buildah fails for a user that has no name. So such a user gets the user namespace here, and passes for nobody.
within=
id -un >/dev/null 2>&1 || within='unshare -Urm env _CONTAINERS_USERNS_CONFIGURED=done _CONTAINERS_ROOTLESS_UID=65534'
quietly() { $within buildah --log-level=error "$@"; }
can() { [ $((0x$(sed -n 's/^CapEff:[[:space:]]*//p' /proc/self/status) >> $1 & 1)) = 1 ]; }

# Buildah's own words do not lead to what the node or a policy has taken away.
explain_privileges() {
  level='in build.podTemplate, which needs the privileged Pod Security level'
  # With SYS_ADMIN it needs no user namespace.
  if can 21; then probe='unshare -m true'; else
    probe='unshare -Urm true'
    [ "$(id -u)" != 0 ] || { can 6 && can 7 && can 31; } ||
      fail 'the builder lacks one of the capabilities SETUID, SETGID and SETFCAP: keep them in build.podTemplate, and see that no policy drops them'
    [ "$(cat /proc/sys/user/max_user_namespaces 2>/dev/null)" != 0 ] ||
      fail "this node has user namespaces turned off: raise its user.max_user_namespaces, or add the capability SYS_ADMIN $level"
  fi
  ! command -v unshare >/dev/null || $probe 2>/dev/null || {
    profiles=
    ! grep -q '^Seccomp:[[:space:]]*2' /proc/self/status || profiles=seccompProfile
    ! grep -qs '(enforce)' /proc/self/attr/current || profiles="${profiles:+$profiles and }appArmorProfile"
    [ -n "$profiles" ] || fail "this node forbids user namespaces or mounts: build on another node, or add the capability SYS_ADMIN $level"
    fail "this node forbids user namespaces or mounts: set the securityContext.$profiles of container build to Unconfined $level"
  }
}

if ! quietly containers --quiet; then
  explain_privileges
  quietly --storage-driver=vfs --root="$HOME/vfs" --runroot="$HOME/run/vfs" containers --quiet >/dev/null 2>&1 || exit 1
  # vfs copies the whole image for each of its layers.
  fail 'the overlay storage driver does not work on this node: to use vfs, which takes many times the size of the image on its disk, set the variable STORAGE_DRIVER=vfs in build.podTemplate'
fi

image=$BUILD_REPOSITORY:$BUILD_TAG
dockerfile=${BUILD_DOCKERFILE:-Dockerfile}
recipe=$HOME/Dockerfile
if [ -f "./$dockerfile" ]; then
  case $(realpath "./$dockerfile") in "$SOURCE_DIR"/*) ;; *) fail "$dockerfile is a link that leaves the source" ;; esac
  cp "./$dockerfile" "$recipe"
elif [ -n "$BUILD_DOCKERFILE" ]; then
  fail "build.dockerfile \"$dockerfile\" is not a file of the project"
elif [ -n "$BUILD_BASE_IMAGE" ]; then
  printf 'FROM %s\n' "$BUILD_BASE_IMAGE" >"$recipe"
else
  fail 'nothing to build from: add a Dockerfile, or name a base image in spec.image or docker_env.image'
fi

set --
ignore=.dockerignore
[ ! -f "./$dockerfile.dockerignore" ] || ignore=$dockerfile.dockerignore
if [ -f "./$ignore" ]; then
  # Buildah would take a byte-order mark for part of the first pattern, and push what that was to keep out.
  LC_ALL=C sed "1s/^$(printf '\357\273\277')//" "./$ignore" >"$HOME/ignore"
  set -- "$@" --ignorefile "$HOME/ignore"
fi
# In an image such a name marks a deleted file, so it would vanish. Buildah says whether the ignore file lets it in.
find . -name '.wh.*' | while IFS= read -r file; do
  pattern=$(printf %s "$file" | LC_ALL=C sed 's/[^A-Za-z0-9._/-]/*/g')
  [ -f "$HOME/ignore" ] || : >"$HOME/ignore"
  ! quietly copy --contextdir . --ignorefile "$HOME/ignore" "$(quietly from scratch)" "$pattern" /probe/ >/dev/null 2>&1 ||
    fail "an image cannot hold ${file#./}, whose name starts with .wh.: rename it, or list it in .dockerignore"
done
# Buildah would raise these two limits, which takes a capability.
files=$(ulimit -Hn) processes=$(sed -En 's/unlimited/-1/g; s/^Max processes +[^ ]+ +([^ ]+).*/\1/p' /proc/self/limits)
build() {
  rm -f "$HOME/built"
  {
    quietly build --format=docker --network=host --ulimit "nofile=$files:$files" --ulimit "nproc=$processes:$processes" \
      "$@" --file "$recipe" --tag "$image" . 2>&1 && : >"$HOME/built"
  } | tee "$HOME/said"
  [ ! -f "$HOME/built" ] || return 0
  ! grep -q 'error setting supplemental groups list' "$HOME/said" ||
    fail 'a builder that is not root needs Buildah 1.45 or later for RUN: set --builder-image, or let it run as root'
  explain_privileges
  exit 1
}

# The reference registry rewrites a layer's record in place, and meanwhile refuses other images that have that layer.
push() {
  for try in 1 2 3 4; do
    quietly push --quiet "$@" >"$HOME/said" 2>&1 && return 0
    grep -Eq 'digest invalid|blob unknown' "$HOME/said" || break
    [ "$try" = 4 ] || sleep "$try"
  done
  fail "$(cat "$HOME/said")"
}

# Runs the installer in the mode $1 on the image $2, and commits the result as $3.
install_onto() {
  mode=$1 base=$2 result=$3
  set --
  for name in $variables; do eval "set -- \"\$@\" --env \"$name=\${$name:-}\""; done
  for folder in $BUILD_INSTALLER_FOLDERS; do
    [ "$folder" = "$INSTALL_HOME" ] && access=rw || access=ro
    set -- "$@" --volume "$folder:$folder:$access"
  done
  container=$(quietly from --pull=never --ulimit "nofile=$files:$files" --ulimit "nproc=$processes:$processes" "$base")
  quietly run --user 0 --network host --volume "$PWD:$SOURCE_DIR" --workingdir "$SOURCE_DIR" "$@" --env "INSTALL_MODE=$mode" \
    "$container" sh -c "$BUILD_INSTALLER" || {
    [ -s "$INSTALL_REPORT" ] || { explain_privileges && exit 1; }
    cat "$INSTALL_REPORT" >/dev/termination-log
    exit 3
  }
  quietly commit --quiet --rm --format=docker "$container" "$result" >/dev/null
}

# Puts the Python environment onto $image, as a layer that the registry keeps under a hash of its files and settings.
add_environment() {
  [ -n "${BUILD_INSTALLER:-}" ] || return 0
  variables=$(env | sed -En '/^INSTALL_MODE=/d; s/^((INSTALL|UV|PIP|CONDA)_[A-Z_]+)=.*/\1/p' | sort -u)
  quietly inspect --type image --format '{{.OCIv1.RootFS.DiffIDs}} {{.OCIv1.Config}}' "$image" >"$HOME/key"
  for name in BUILD_INSTALLER $variables; do eval "printf '%s\\n' \"$name=\${$name:-}\""; done >>"$HOME/key"
  INSTALL_MODE=key sh -c "$BUILD_INSTALLER" >>"$HOME/key"
  layer=$BUILD_REPOSITORY:environment-$(sha256sum <"$HOME/key" | cut -c 1-20)
  if ! quietly pull --quiet "$layer" >/dev/null 2>&1; then
    install_onto build "$image" "$layer"
    push "$layer" "docker://$layer"
    quietly tag "$layer" "$image"
  elif INSTALL_MODE=local sh -c "$BUILD_INSTALLER"; then
    # The project's own code says what it needs, and its build may write into it.
    install_onto update "$layer" "$image"
  else
    echo "The environment is in $layer already"
    quietly tag "$layer" "$image"
  fi
}

if grep -Eqi '^[[:space:]]*WORKDIR[[:space:]]' "$recipe"; then
  # The Dockerfile places the code itself, and expects the modes of an ordinary checkout.
  chmod -Rf go-w . || :
  build "$@"
  add_environment
else
  build "$@"
  add_environment
  # The code belongs to the image's user, who can then chmod it, if the builder is able to give files away.
  user=$(quietly inspect --type image --format '{{.Docker.Config.User}}' "$image")
  case $(id -u):$user in 0:*[!A-Za-z0-9_.:-]*) owner= ;; 0:?*) owner=--chown=$user ;; *) owner= ;; esac
  # Any user must be able to write in the folder, and COPY keeps the mode only of what it copies.
  mkdir -p "$HOME/folder/${SOURCE_DIR##*/}"
  chmod 777 "$HOME/folder/${SOURCE_DIR##*/}"
  printf 'FROM %s\nCOPY %s --from=projectrun-folder . %s\nCOPY %s . %s\nWORKDIR %s\n' \
    "$image" "$owner" "${SOURCE_DIR%/*}" "$owner" "$SOURCE_DIR" "$SOURCE_DIR" >"$recipe"
  build "$@" --pull=never --build-context "projectrun-folder=$HOME/folder"
fi
push --digestfile "$HOME/digest" "$image" "docker://$image"
cat "$HOME/digest" >/dev/termination-log
