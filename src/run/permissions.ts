import { GROUP } from '../api/kinds.js';
import type { Permission } from '../kube/permissions.js';

export const permissions: Permission[] = [
  { group: GROUP, resource: 'projectruns', verbs: ['list', 'watch'], why: 'See runs.' },
  { group: GROUP, resource: 'projectruns', verbs: ['get'], why: 'Confirm a run before a step that cannot be undone.' },
  { group: GROUP, resource: 'projectruns/status', verbs: ['update'], why: 'Report how a run stands.' },
  {
    group: GROUP,
    resource: 'projectruns/finalizers',
    verbs: ['update'],
    why: 'Own children where owner references are policed, as on OpenShift.',
  },
  {
    group: GROUP,
    resource: 'projectruntemplates',
    verbs: ['get', 'list', 'watch'],
    why: 'Merge a run with its template.',
  },
  { group: 'batch', resource: 'jobs', verbs: ['get', 'list', 'watch'], why: "Follow a run's Job." },
  { group: 'batch', resource: 'jobs', verbs: ['create', 'delete'], why: 'Start a run; stop it, or clean up after it.' },
  { group: 'batch', resource: 'jobs', verbs: ['patch'], why: 'Suspend and resume a Job, and take our finalizer off.' },
  { group: '', resource: 'pods', verbs: ['list', 'watch'], why: 'Tell why a run waits or failed.' },
  { group: '', resource: 'pods', verbs: ['delete'], why: 'Stop the pods of a Job that was deleted without them.' },
  {
    group: '',
    resource: 'pods',
    verbs: ['get', 'patch'],
    why: 'Take our finalizer off a pod once its ending is recorded.',
  },
  { group: '', resource: 'pods/log', verbs: ['get'], why: 'Keep the log tail of a run that did not succeed.' },
  { group: '', resource: 'events', verbs: ['list', 'watch'], why: 'Learn of quota, admission and mount troubles.' },
  { group: '', resource: 'events', verbs: ['create'], why: 'Announce that a run started, and that it ended.' },
];
