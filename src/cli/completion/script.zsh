#compdef projectrun
# Completion for projectrun. In ~/.zshrc, after compinit: source <(projectrun completion zsh)

_projectrun() {
  local line="${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX"
  local -a answer candidates
  answer=("${(@f)$(command projectrun __complete -- "$line" </dev/null 2>/dev/null)}")
  compset -P 1 '--[^=]##='
  if [[ $answer[1] == files ]]; then
    _files
  else
    candidates=("${(@)${(@)answer[2,-1]//:/\\:}/$'\t'/:}")
    _describe projectrun candidates
  fi
}

# From a folder in fpath, this file is itself the function.
if [[ $funcstack[1] == _projectrun ]]; then _projectrun "$@"; else compdef _projectrun projectrun; fi
