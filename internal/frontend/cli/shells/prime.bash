# Completion for prime. Load it with: eval "$(prime completion bash)"
_prime() {
	local line word words
	# COMP_WORDS is also split at = and :, which key=value and URIs hold.
	read -r -a words <<<"${COMP_LINE:0:COMP_POINT}"
	[[ ${COMP_LINE:COMP_POINT-1:1} == " " ]] && words+=("")
	local current=${words[${#words[@]} - 1]}
	local settled=${current%"$2"}
	# Earlier words lose their quotes, without being evaluated.
	words=("${words[@]//[\"\']/}")
	words[${#words[@]} - 1]=$current
	COMPREPLY=()
	while IFS= read -r line; do
		if [[ $line == :files ]]; then
			compopt -o default 2>/dev/null
		else
			word=${line%%$'\t'*}
			# An argument's name is followed by its value or a member, with no space.
			[[ $word == *[=.] ]] && compopt -o nospace 2>/dev/null
			printf -v word %q "${word#"$settled"}"
			COMPREPLY+=("$word")
		fi
	done < <("${words[0]/#\~/$HOME}" __complete -- "${words[@]:1}" 2>/dev/null)
}
complete -F _prime prime
