#compdef prime
# Completion for prime. Load it after compinit with: eval "$(prime completion zsh)"
_prime() {
	local line word
	local -a candidates names
	for line in ${(f)"$(${words[1]} __complete -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"}; do
		if [[ $line == :files ]]; then
			_files
			return
		fi
		word=${${${line%%$'\t'*}//\\/\\\\}//:/\\:}
		[[ $line == *$'\t'* ]] && word+=":${line#*$'\t'}"
		# An argument's name is followed by its value or a member, with no space.
		if [[ ${line%%$'\t'*} == *[=.] ]]; then
			names+=("$word")
		else
			candidates+=("$word")
		fi
	done
	_describe prime candidates -- names -S ''
}
if [[ $funcstack[1] == _prime ]]; then
	_prime "$@"
else
	compdef _prime prime
fi
