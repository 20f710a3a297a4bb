/* Conflicts, useless parts and named references, so that the diagnostics run too. */
%union { int number; char *text; }
%token <number> NUMBER "number"
%token <text> NAME
%token IF THEN ELSE UNUSED
%type <number> sum
%left '+'
%precedence '!'
%destructor { (void) $$; } <text>
%%
program: %empty | program statement ;
statement: IF sum THEN statement | IF sum THEN statement ELSE statement | NAME '=' sum ';' { (void) $1; } | either ';' | error ';' ;
sum[whole]: sum[left] '+' { } sum[right] { $whole = $left + $right; } | sum '*' sum | NUMBER ;
either: first | second ;
first: '?' ;
second: '?' ;
unreachable: unreachable NUMBER ;
