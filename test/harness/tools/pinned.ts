import { condaEnv, debs } from './install.js';

const KUBERNETES = '1.34.3';

export const kubernetes = condaEnv('kubernetes', [
  ...['server', 'node', 'client'].map((part) => `kubernetes-${part}=${KUBERNETES}`),
  'etcd=3.4.16',
  'coredns=1.8.4',
]);

// A Debian release keeps one version of each package, so the release is the pin.
export const system = debs('system', [
  'containerd',
  'runc',
  'containernetworking-plugins',
  'docker.io',
  'docker-registry',
  'busybox-static',
  'iproute2',
  'iptables',
]);

export const python = condaEnv('python', [
  'python=3.11',
  'mlflow=3.10.1',
  'python-kubernetes=35.0.0',
  'docker-py=7.1.0',
  'ray-default=2.54.0',
  'tensorboard=2.20.0',
  'setuptools=80.10.2', // TensorBoard imports pkg_resources, which 81 drops.
  'pytorch-cpu=2.10.0',
  'flask-wtf=1.2', // For MLflow's basic authentication.
  'ruff=0.16',
  'mypy=2.3',
]);
