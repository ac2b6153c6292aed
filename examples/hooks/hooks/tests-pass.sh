# Sends the model back to work, with the tests' output, until they pass.
cd "$MAITRE_WORKSPACE" || exit 1
output=$(node --test 2>&1) && exit 0
printf 'The tests fail:\n%s\n' "$output" >&2
exit 2
