export const defaultGitImage = 'docker.io/alpine/git:v2.49.1';
export const defaultBuilderImage = 'quay.io/buildah/stable:v1.43.1';
