import { toolImage } from '../harness/images.js';
import { condaEnv } from '../harness/tools/install.js';
import { python } from '../harness/tools/pinned.js';

export const rayImage = toolImage('ray', {
  tools: [python],
  standsInFor: ['rayproject/ray:2.54.0'],
  env: {
    HOME: '/home/ray',
    PYTHONPATH: '/opt/minimal',
    RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES: '80000000',
    AUTOSCALER_UPDATE_INTERVAL_S: '1',
    // Without it, Ray takes nodes that answer late on a busy machine for dead.
    RAY_health_check_failure_threshold: '30',
    MLFLOW_DISABLE_TELEMETRY: 'true',
  },
  files: {
    // Even with usage statistics off, a head asks the clouds' metadata servers where it runs, unless it finds this file.
    '/home/ray/ray_bootstrap_config.yaml': '{}',
    // Hides the extras of ray[default], whose dozen processes take longer to start than all the rest.
    '/opt/minimal/sitecustomize.py': 'import sys; sys.modules.update(aiohttp_cors=None, grpc=None, opencensus=None)',
  },
});

/** Its `ray` says only how old it is. */
export const oldRayImage = toolImage('old-ray', {
  files: { '/usr/local/bin/ray': '#!/bin/sh\necho "ray, version 2.1.0"' },
});

/** Python 3.13 checks certificates more strictly. */
export const newPython = condaEnv('new-python', ['python=3.13', 'ray-core=2.54.0']);

export const torchImage = toolImage('torch', {
  tools: [python],
  standsInFor: ['pytorch/pytorch:2.9.1-cuda12.8-cudnn9-runtime'],
});
