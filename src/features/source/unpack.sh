# Turns the ConfigMap mounted at $SOURCE_FILES into writable files in $SOURCE_DIR.
set -eu

# The kubelet runs init containers again when it rebuilds a pod's sandbox: keep what the program has written.
[ ! -e "$SOURCE_DIR" ] || exit 0
partial=$SOURCE_DIR.partial
rm -rf "$partial"
mkdir "$partial"
cd "$SOURCE_FILES"

[ ! -e project.tar.gz ] || tar -xzof project.tar.gz -C "$partial"
# The main container may run as any user, and must be able to write here.
chmod -R a+rwX "$partial"
umask 000
# Names that start with two dots are the kubelet's own.
for file in * .[!.]*; do
  [ -f "./$file" ] && [ "$file" != project.tar.gz ] || continue
  rm -rf "${partial:?}/$file"
  cp "./$file" "$partial/$file"
done
mv "$partial" "$SOURCE_DIR"
