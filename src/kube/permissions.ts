/** One RBAC rule with its use. The shipped roles and their table in the docs are generated from these. */
export interface Permission {
  group: string;
  resource: string;
  verbs: string[];
  why: string;
}
