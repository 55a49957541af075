# Sourced by the slower checks: moves to a throwaway copy of the checkout with its own environment.
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/checkout"
git -C "$checkout" ls-files -z | tar -C "$checkout" --null -T - -c | tar -C "$scratch/checkout" -x
if [ -d "$checkout/../shared" ]; then ln -s "$checkout/../shared" "$scratch/shared"; fi
python3 -m venv "$scratch/venv"
PATH="$scratch/venv/bin:$PATH"
cd "$scratch/checkout"
