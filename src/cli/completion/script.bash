# Completion for projectrun. In ~/.bashrc: eval "$(projectrun completion bash)"

_projectrun() {
  local kind word description
  COMPREPLY=()
  {
    IFS= read -r kind
    while IFS=$'\t' read -r word description; do COMPREPLY+=("$word"); done
  } < <(command projectrun __complete -- "${COMP_LINE:0:COMP_POINT}" </dev/null 2>/dev/null)
  # The bash of macOS has no compopt, and offers files whenever nothing else fits.
  [[ $kind == files ]] || compopt +o default 2>/dev/null
  return 0
}

complete -o default -F _projectrun projectrun
