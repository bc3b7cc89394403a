"""The shell's own commands, file utilities, network clients and interpreters."""

from provalume.text.shell.model import Role
from provalume.text.shell.spec import Tool

ROWS = {
    # The shell and the file utilities
    "cd,pushd,popd,export,unset,set,source,.,shopt,alias,unalias,declare,typeset,local,readonly,"
    "ulimit,umask,trap,deactivate,hash,exit,return,break,continue,shift,disown,:": Tool(Role.SETUP),
    "ls,pwd,echo,printf,true,wc,stat,file,du,df,tree,date,whoami,id,uname,hostname,printenv,"
    "basename,dirname,realpath,readlink,nproc,free,ps,seq,yes,md5sum,sha1sum,sha256sum,whereis,"
    "locale,ss,netstat,fd,jobs": Tool(Role.PROBE),
    "sleep": Tool(Role.PROBE, routine=True),
    "kill,pkill,killall": Tool(clusters=False, routine=True),
    "eval": Tool(Role.SCRIPT),
    "test,[,[[,((,which,type,false,cmp,pgrep,lsof,read,wait": Tool(Role.PROBE, silent=True),
    "cat,tac,nl,less,more,bat,sort,uniq,cut,tr,column,od,xxd,hexdump,strings,jq,zcat,rev,paste,"
    "fold,comm,man,journalctl,dmesg": Tool(Role.PROBE, quotes=True),
    "head,tail": Tool(Role.PROBE, flags="-n= -c=", quotes=True),
    "grep,egrep,fgrep,zgrep,rg,ag,ack,diff": Tool(
        Role.PROBE, flags="-A= -B= -C= -m= -e=", silent=True, quotes=True
    ),
    "sed,awk,gawk,yq": Tool(Role.PROBE, flags="-e= -f= -F=", edits="-i|--in-place", quotes=True),
    "find": Tool(Role.PROBE, clusters=False, edits="-delete"),
    "xargs": Tool(Role.PROBE, flags="-n= -I= -P= -d= -L=", starts="remote", quotes=True),
    "mv,rm,cp,mkdir,rmdir,touch,ln,chmod,chown,tee,truncate,unzip,gunzip,mktemp": Tool(Role.EDIT),
    "patch,apply_patch": Tool(
        Role.EDIT, reads="--dry-run", telltale=r"FAILED|can't find file to patch"
    ),
    "tar": Tool(flags="-f= -C=", reads="-t", edits="-x"),
    "ssh": Tool(
        flags="-i= -p= -o= -l= -F= -J= -L=",
        detaches="-f",
        starts="remote",
        routine=True,
        quotes=True,
    ),
    "scp,sftp,ping": Tool(flags="-i= -P= -o= -F= -J=", routine=True),
    "rsync": Tool(flags="-e=", rehearses="-n|--dry-run", routine=True),
    "wget": Tool(
        flags="-O|--output-document= -o= -P= --header=",
        routine=True,
        telltale=r" ERROR \d{3}: |^Connecting to .* failed: ",
        relays=r"-O -( |$)",
    ),
    "curl": Tool(
        flags="-H|--header= -u|--user= -k|--insecure -L|--location -m|--max-time= -x|--proxy= -b= "
        "-A= -o|--output= -O|--remote-name",
        noise="-s -S|--show-error -i|--include -w|--write-out= -#",
        selects="-X|--request= -d|--data= --data-raw= --data-binary= --json= -F= -I -f|--fail",
        routine=True,
        relays=r"^(?!(.* )?(-O|-o (?!-)))",
    ),
    # Interpreters
    "python": Tool(starts="interpreter", flags="-W= -X=", noise="-u -B", inline="-c= -m="),
    "bash,sh,zsh,dash,ash,ksh": Tool(
        starts="interpreter", flags="-o=", noise="-x -l|--login", rehearses="-n", inline="-c"
    ),
    "node,tsx,ts-node": Tool(
        starts="interpreter",
        flags="-r|--require= --import= --loader=",
        selects="--test -c|--check",
        inline="-e|--eval= -p|--print=",
    ),
    "ruby,perl": Tool(starts="interpreter", flags="-I= -M= -r=", inline="-e|-E=", edits="-i"),
    "php": Tool(starts="interpreter", flags="-d=", selects="-l", inline="-r="),
}
