// Loaded into an operator: each SIGUSR2 moves its monotonic clock on by a quarter of an hour.
const now = performance.now.bind(performance);
let leapt = 0;
performance.now = () => now() + leapt;
process.on('SIGUSR2', () => (leapt += 15 * 60_000));
