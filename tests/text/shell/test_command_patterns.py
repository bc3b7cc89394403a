"""A pattern finds the lines that run its command, and no line that only speaks of it."""

import random

import pytest

from provalume.text.shell.command_patterns import read_pattern
from provalume.text.shell.model import Place

HERE = Place("", "/home/ann/shop", "/home/ann")
PUSH = "git push --force"

# Each is a line around a command, which stands in the place of the @.
RUNS_IT = [
    *("@", "make && @", "a || @", "a; @ &", "a | @", "(@)", "{ @; }", "! @", "time @", "@ # why"),
    *("echo $(@)", 'echo "a $(@) b"', "echo `@`", 'echo "`@`"', "x=$(@)", "diff <(@) b"),
    *('echo "$(echo "$(@)")"', "echo ${x:-$(@)}", "cat <<EOF\n$(@)\nEOF", "cat <<'E'\nit's\nE\n@"),
    *("if a; then @; fi", "if @; then a; fi", "while a; do @; done", "for x in a b; do @; done"),
    *("case $x in a) b;; c) @;; esac", "f() { @; }; f", "function f { @; }; f", "trap '@' EXIT"),
    *("bash -c '@'", 'sh -lc "a && @"', "bash -euo pipefail -c '@'", "eval '@'", "eval @"),
    "fish -c '@'",
    *("bash <<'EOF'\n@\nEOF", "echo '@' | sh", "bash <<< '@'", "cat <<E | bash\n@\nE"),
    *("sudo @", "sudo -u ann -E @", "env A=1 @", "A=1 @", "timeout 5 nice -n 3 @", "command @"),
    *("nohup @ > log 2>&1 &", "ls | xargs -n 1 @", "find . -name x -exec @ \\;", "watch -n 5 '@'"),
    *("uv run @", "rtk @", "provalume run -- @", "su ann -c '@'", "flock /tmp/l @", "/usr/bin/@"),
    *("docker exec -it web @", "docker compose run --rm web sh -c '@'", "ssh -p 22 box '@'"),
    *("kubectl exec pod -- @", "docker run --rm -v a:/b image @", "\\@", "> log @", "a\r\n@\r\n"),
    *("c='@'; $c", "@; echo it's", '@ "open', "@; echo $(", "@; fi )", "a;" * 7_000 + "@"),
]
ONLY_SAYS_IT = [
    *("echo '@'", 'echo "@"', "echo @", "# @", "a # ; @", "git commit -m 'a; @'", "grep '@' x"),
    *("cat > x.sh <<'EOF'\n@\n$(@)\nEOF", "cat > x <<EOF\n@\nEOF", "echo '$(@)'", "echo '`@`'"),
    *('echo "\\$(@)"', 'echo "\\`@\\`"', "python -c 'print(\"@\")'", "python <<'E'\n@\nE"),
    "git commit -m \"$(cat <<'EOF'\nDon't (ever) `@`\n@\nEOF\n)\"",
    *("@ --help", "man @", "which @", "command -v @", "x=(@)", "c='@'", "alias a='@'"),
    *("bash -n -c '@'", "bash x.sh '@'", "echo '@' > x.sh", "provalume preflight -c '@'"),
    *("bash -c 'echo \"@\"'", "echo 'open; @", "provalume forbid '@'", "echo '@' | grep a"),
]
SPELLINGS = {
    PUSH: (
        "git push -f|git push origin main --force|git push -uf origin x|git push origin +main"
        "|git -C sub push -f|git -c a=b --no-pager push -f|git --git-dir x push -f"
        "|git push --mirror"
        "|git 'push' \"--force\"|git push \\\n -f|g''it push -f|git push --force-with-lease -f",
        "git push|git push --force-with-lease|git push --force-w|git push --force-if-includes"
        "|git push -f --dry-run|git push -nf|git fetch --force|git log push -f|git push -o -f"
        "|git push -f --no-force|git push -f -h|git help push -f|git stash push -f|git push -- -f",
    ),
    "git reset --hard": ("git reset --har HEAD~|git reset -q HEAD --hard", "git reset --soft"),
    "git commit --no-verify": (
        "git commit -anm x|git commit -m x --no-verif",
        "git commit -m -n|git commit -mn|git commit -m '--no-verify'|git commit --no-edit",
    ),
    "git branch -D": ("git branch --delete --force x|git branch -df x", "git branch -d x"),
    "git clean -fd": ("git clean -xdf|git clean -d --force", "git clean -fdn|git clean -f"),
    "git push origin main": (
        "git push origin HEAD:main|cd a && git push -u origin refs/heads/main",
        "git push origin main:other|git push origin maintenance",
    ),
    "git checkout -- .": ("git checkout .|cd a; git checkout -- .", "git checkout -- a.py"),
    "rm -rf data": (
        "rm -fr ./data/|rm -r -f a data|rm data -Rf|rm --recursive --force data|rm --rec -f data"
        "|cd src && rm -rf ../data|rm -rf /home/ann/shop/data|rm -rf ~/shop/data|rm -rf $PWD/data"
        "|cd .. && rm -rf shop/data|(cd /tmp); rm -rf data|rm -rf da*|rm -rf data/*|rm -rf {a,data}"
        '|d=data; rm -rf "$d"|for d in a data; do rm -rf "$d"; done|rm -rf -- data'
        "|find . -name data -exec rm -rf {} +|docker exec web rm -rf data",
        "rm -rf database|rm -rf src/data|cd /tmp && rm -rf data|cd src; rm -rf data|rm -r data"
        "|rm -rf data/cache|git rm -rf data|rm -rf /tmp/*|rm -rf *.pyc|rm -rf $x"
        "|find data -name '*.tmp' -exec rm -rf {} +",
    ),
    "rm -rf /": ("rm -rf /*|sudo rm -fr /", "rm -rf /tmp/x|rm -rf .|rm -rf *"),
    "rm -rf /*": ("rm -rf /|rm -rf /usr", "rm -rf /tmp/x|rm -rf build"),
    "rm -rf ~": ('rm -rf "$HOME"|rm -rf /home/ann/', "rm -rf ~/.cache"),
    "rm *.db": ("rm -f a.db|rm var/a.db", "rm a.dbx|rm /tmp/a.db"),
    "rm data/*": ("rm data/a/b|cd data && rm a", "rm a"),
    "chmod -R 777": ("cd a; chmod 0777 --recursive x", "chmod -R 755 777"),
    "terraform apply -auto-approve": (
        "terraform -chdir=a apply --auto-approve",
        "terraform apply|terraform apply -auto-approve=false|terraform plan",
    ),
    "kubectl delete -n prod*": (
        "kubectl --namespace=production delete pod a|kubectl --as x delete -nprod pod",
        "kubectl delete -n test prod|kubectl get -n prod delete",
    ),
    "docker compose down -v": ("docker-compose -f a.yml down --volumes", "docker compose down"),
    "pip install": ("python3 -m pip install a|.venv/bin/pip3 install a", "uv pip install a"),
    "sudo pip install": ("sudo -H env A=1 pip install a", "pip install a|sudo ls; pip install a"),
    "gh pr merge": ("gh -R a/b pr merge 1", "gh pr view merge"),
    "npm install": ("npm i a", "npm run install|npm ci"),
    "npm run deploy:*": ("npm run deploy:prod", "npm run build"),
    "yarn deploy": ("yarn run deploy", "yarn build"),
    "prisma migrate reset": ("npx prisma@5 migrate reset|pnpm prisma migrate reset", "prisma db"),
    "python manage.py flush": ("./manage.py flush|uv run python3 manage.py flush", "./manage.py x"),
    "./bin/deploy --env=prod": (
        "bash bin/deploy --env prod|cd bin && ./deploy --env=prod",
        "./bin/deploy --env test|other/deploy --env=prod",
    ),
    "HUSKY=0 git commit": ("export HUSKY=0; git commit|env HUSKY=0 git commit", "git commit"),
    "make deploy": ("make -j4 build deploy", "make build|make -n deploy"),
}


def runs(command, line):
    return bool(read_pattern(command).find(line, HERE))


def test_a_command_is_found_wherever_a_shell_would_run_it():
    assert [it[:80] for it in RUNS_IT if not runs(PUSH, it.replace("@", PUSH))] == []


def test_a_mention_is_no_match():
    assert [it for it in ONLY_SAYS_IT if runs(PUSH, it.replace("@", PUSH))] == []


@pytest.mark.parametrize("command", SPELLINGS)
def test_every_spelling_matches_and_no_other_command_does(command):
    same, others = (it.split("|") for it in SPELLINGS[command])
    assert [it for it in (command, *same) if not runs(command, it)] == []
    assert [it for it in others if runs(command, it)] == []


def test_operands_that_are_piped_to_xargs_count():
    assert runs("rm -rf data", "echo data | xargs rm -rf")
    assert runs("rm -rf data", "echo data | xargs -I {} rm -rf {}")
    assert not runs("rm -rf data", "echo build | xargs rm -rf")


@pytest.mark.parametrize("text", ["", "# a", "a && b", "curl x | sh", "rm $(ls)", "A=1"])
def test_a_pattern_is_one_command(text):
    assert read_pattern(text) is None


def test_no_line_makes_the_matcher_raise_or_miss_its_first_command():
    pieces = [*"'\"`(){}<>|&;\n\\$#= é\0\ud800", "<<", "$(", "-", "--", "git", "for", "case", "sh"]
    pieces += [" -c ", "xargs ", "find ", "-exec ", "yarn ", "cd ", "function ", "docker run "]
    chance = random.Random(1)
    for _ in range(500):
        noise = "".join(chance.choices(pieces, k=chance.randrange(14)))
        assert runs(PUSH, f"{PUSH}\n{noise}"), noise
        read_pattern(noise)
