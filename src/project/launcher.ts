// A shell that is a container's first process ignores SIGTERM, and does not pass it on. So the line runs in a process
// group of its own, the whole group gets the signal, and the container lasts until all of it has gone:
// the `train` of `prepare && train | tee log` has the grace period to save its checkpoint.
const supervise = `job=$!; stopped=
trap "stopped=1; kill -TERM -$job 2>/dev/null || kill -TERM $job" TERM INT
wait $job 2>/dev/null; status=$?
[ -z "$stopped" ] && exit $status
trap "" TERM INT; wait $job 2>/dev/null; status=$?
while kill -0 -$job 2>/dev/null; do sleep 0.2; done
exit $((status == 127 ? 143 : status))`;

/**
 * The program and arguments that run the command line given as one more argument: in bash if the image has it, else sh.
 * Python is unbuffered unless the run says otherwise, or its output would come late, and not at all after an OOM kill.
 */
export function launcherFor(entryPoint: string): string[] {
  // MLflow runs a .sh entry point as `bash file`.
  const standIn = entryPoint.endsWith('.sh') ? `'bash() { sh "$@"; }; '` : '';
  const script = `export PYTHONUNBUFFERED="\${PYTHONUNBUFFERED-1}"
supervise='${supervise}'
if command -v bash >/dev/null; then
  exec bash -c 'set -m; bash -c "$1" & set +m; eval "$2"' "$0" "$1" "$supervise"
fi
$(command -v setsid) sh -c ${standIn}"$1" &
eval "$supervise"`;
  return ['sh', '-c', script, 'projectrun'];
}
