/** The median of a figure of a trial, or NaN when that trial was not run. */
export type Figure = (trial: string, name: string) => number;

/** Resident memory differs by this much between two starts on the same cluster. */
const NOISE_MIB = 3;

const shown = (value: number) => (Math.abs(value) >= 100 ? value.toFixed(0) : value.toFixed(2));

/** Each figure beside its target, as Markdown. `size` gives the count that a trial really used. */
export function table(figure: Figure, size: (nominal: number) => number) {
  const row = (label: string, value: number, bound: 'at least' | 'at most', target: number, detail = '') => {
    const met = bound === 'at least' ? value >= target : value <= target;
    return Number.isNaN(value)
      ? []
      : `| ${label} | ${shown(value)}${detail} | ${bound} ${target} | ${met ? 'met' : 'MISSED'} |`;
  };
  const ratio = (
    label: string,
    name: string,
    bound: 'at least' | 'at most',
    target: number,
    [a, b] = ['race', 'floor'],
  ) => {
    const [ours, base] = [figure(a, name), figure(b, name)];
    return row(label, ours / base, bound, target, ` (${shown(ours)} / ${shown(base)})`);
  };
  const [small, large, waiting] = [size(1000), size(10_000), size(5000)];
  return [
    '| Figure | Measured | Target | |',
    '| --- | --- | --- | --- |',
    ratio(`Burst of ${small}, runs per second, to the floor's`, 'runsPerSecond', 'at least', 0.55),
    ratio("Run to Job, ms, to the floor's", 'toJobMs', 'at most', 1.5),
    ratio("Job to status, ms, to the floor's", 'toStatusMs', 'at most', 1.5),
    ratio("CPU per run, ms, to the floor's", 'cpuMsPerRun', 'at most', 3),
    ratio("Its writes alone: runs per second, to the floor's", 'runsPerSecond', 'at least', 0.55, ['replay', 'floor']),
    ratio("Its writes alone: CPU per run, ms, to the floor's", 'cpuMsPerRun', 'at most', 3, ['replay', 'floor']),
    row('Writes per run, events included', figure('race', 'writesPerRun'), 'at most', 5),
    row(`Peak memory at ${small} runs, MiB`, figure('race', 'peakMiB'), 'at most', 140),
    row(`Peak memory at ${large} runs, MiB`, figure('large', 'peakMiB'), 'at most', 250),
    ratio(`CPU per run at ${large}, ms, to that at ${small}`, 'cpuMsPerRun', 'at most', 1.3, ['large', 'race']),
    ratio(`Runs per second at ${small}, to that at ${large}`, 'runsPerSecond', 'at most', 1.3, ['race', 'large']),
    row(`Restart with ${large} finished runs: writes`, figure('large', 'restartWrites'), 'at most', 0),
    row("From that restart to a new run's Job, ms", figure('large', 'firstJobMs'), 'at most', 5000),
    row(`Cancel behind a backlog of ${waiting}, ms`, figure('backlog', 'cancelMs'), 'at most', 1000),
    row("Another namespace's run behind it, ms", figure('backlog', 'otherNamespaceMs'), 'at most', 1000),
    row(
      `More memory for ${large} pods and ${large} Jobs of others, MiB`,
      figure('strangers', 'extraMiB'),
      'at most',
      NOISE_MIB,
    ),
    row(
      `CPU per change of a pod in a Job of ${size(600)}, to that in a Job of 4`,
      figure('wide', 'wideCpuMs') / figure('wide', 'smallCpuMs'),
      'at most',
      2,
    ),
    row(`Requests for ${small} schedules at rest`, figure('schedules', 'restingRequests'), 'at most', 0),
    row('Cancel while they all fire, longest, ms', figure('schedules', 'cancelMs'), 'at most', 1000),
    row("From a Job's end to the Job of a run that needs it, longest, ms", figure('chain', 'nextMs'), 'at most', 1000),
    row(
      `From a value to status, ${size(200)} reporting runs, longest, s`,
      figure('metrics', 'fewDelay'),
      'at most',
      15,
    ),
    ...['calm', 'flooded'].flatMap((phase) => {
      const among = `${small} reporting runs${phase === 'flooded' ? ' and 3 floods' : ''}`;
      return [
        row(`Writes per second, ${among}`, figure('metrics', `${phase}Writes`), 'at most', 25),
        row(`Peak memory, ${among}, MiB`, figure('metrics', `${phase}MiB`), 'at most', 300),
        row(`Cancel among ${among}, longest, ms`, figure('metrics', `${phase}CancelMs`), 'at most', 1000),
      ];
    }),
    row(
      'From a value to status with the floods, to that without',
      figure('metrics', 'floodedDelay') / figure('metrics', 'calmDelay'),
      'at most',
      1.2,
    ),
  ]
    .flat()
    .join('\n');
}
