<?xml version="1.0"?>

<valgrindoutput>

<protocolversion>4</protocolversion>
<protocoltool>memcheck</protocoltool>

<preamble>
  <line>Memcheck, a memory error detector</line>
  <line>Copyright (C) 2002-2022, and GNU GPL'd, by Julian Seward et al.</line>
  <line>Using Valgrind-3.19.0 and LibVEX; rerun with -h for copyright info</line>
  <line>Command: ./plain u</line>
</preamble>

<pid>859</pid>
<ppid>857</ppid>
<tool>memcheck</tool>

<args>
  <vargv>
    <exe>/usr/bin/valgrind.bin</exe>
    <arg>-q</arg>
    <arg>--leak-check=full</arg>
    <arg>--xml=yes</arg>
    <arg>--xml-fd=1</arg>
  </vargv>
  <argv>
    <exe>./plain</exe>
    <arg>u</arg>
  </argv>
</args>

<status>
  <state>RUNNING</state>
  <time>00:00:00:00.046 </time>
</status>

<error>
  <unique>0x0</unique>
  <tid>1</tid>
  <kind>InvalidRead</kind>
  <what>Invalid read of size 1</what>
  <stack>
    <frame>
      <ip>0x1091EC</ip>
      <obj>/src/plain</obj>
      <fn>peek</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>14</line>
    </frame>
    <frame>
      <ip>0x109348</ip>
      <obj>/src/plain</obj>
      <fn>run</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>26</line>
    </frame>
    <frame>
      <ip>0x1094DC</ip>
      <obj>/src/plain</obj>
      <fn>main</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>44</line>
    </frame>
  </stack>
  <auxwhat>Address 0x4a40041 is 1 bytes inside a block of size 24 free'd</auxwhat>
  <stack>
    <frame>
      <ip>0x484417B</ip>
      <obj>/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so</obj>
      <fn>free</fn>
    </frame>
    <frame>
      <ip>0x1091D0</ip>
      <obj>/src/plain</obj>
      <fn>drop</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>13</line>
    </frame>
    <frame>
      <ip>0x109337</ip>
      <obj>/src/plain</obj>
      <fn>run</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>26</line>
    </frame>
    <frame>
      <ip>0x1094DC</ip>
      <obj>/src/plain</obj>
      <fn>main</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>44</line>
    </frame>
  </stack>
  <auxwhat>Block was alloc'd at</auxwhat>
  <stack>
    <frame>
      <ip>0x48417B4</ip>
      <obj>/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x1091B6</ip>
      <obj>/src/plain</obj>
      <fn>make</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>12</line>
    </frame>
    <frame>
      <ip>0x109321</ip>
      <obj>/src/plain</obj>
      <fn>run</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>24</line>
    </frame>
    <frame>
      <ip>0x1094DC</ip>
      <obj>/src/plain</obj>
      <fn>main</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>44</line>
    </frame>
  </stack>
</error>


<status>
  <state>FINISHED</state>
  <time>00:00:00:00.639 </time>
</status>

<errorcounts>
  <pair>
    <count>1</count>
    <unique>0x0</unique>
  </pair>
</errorcounts>


</valgrindoutput>

<?xml version="1.0"?>

<valgrindoutput>

<protocolversion>4</protocolversion>
<protocoltool>memcheck</protocoltool>

<preamble>
  <line>Memcheck, a memory error detector</line>
  <line>Copyright (C) 2002-2022, and GNU GPL'd, by Julian Seward et al.</line>
  <line>Using Valgrind-3.19.0 and LibVEX; rerun with -h for copyright info</line>
  <line>Command: ./plain l</line>
</preamble>

<pid>920</pid>
<ppid>857</ppid>
<tool>memcheck</tool>

<args>
  <vargv>
    <exe>/usr/bin/valgrind.bin</exe>
    <arg>-q</arg>
    <arg>--leak-check=full</arg>
    <arg>--xml=yes</arg>
    <arg>--xml-fd=1</arg>
  </vargv>
  <argv>
    <exe>./plain</exe>
    <arg>l</arg>
  </argv>
</args>

<status>
  <state>RUNNING</state>
  <time>00:00:00:00.033 </time>
</status>


<status>
  <state>FINISHED</state>
  <time>00:00:00:00.486 </time>
</status>

<error>
  <unique>0x0</unique>
  <tid>1</tid>
  <kind>Leak_DefinitelyLost</kind>
  <xwhat>
    <text>24 bytes in 1 blocks are definitely lost in loss record 1 of 1</text>
    <leakedbytes>24</leakedbytes>
    <leakedblocks>1</leakedblocks>
  </xwhat>
  <stack>
    <frame>
      <ip>0x48417B4</ip>
      <obj>/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so</obj>
      <fn>malloc</fn>
    </frame>
    <frame>
      <ip>0x1091B6</ip>
      <obj>/src/plain</obj>
      <fn>make</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>12</line>
    </frame>
    <frame>
      <ip>0x109321</ip>
      <obj>/src/plain</obj>
      <fn>run</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>24</line>
    </frame>
    <frame>
      <ip>0x1094DC</ip>
      <obj>/src/plain</obj>
      <fn>main</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>44</line>
    </frame>
  </stack>
</error>

<errorcounts>
</errorcounts>


</valgrindoutput>

<?xml version="1.0"?>

<valgrindoutput>

<protocolversion>4</protocolversion>
<protocoltool>memcheck</protocoltool>

<preamble>
  <line>Memcheck, a memory error detector</line>
  <line>Copyright (C) 2002-2022, and GNU GPL'd, by Julian Seward et al.</line>
  <line>Using Valgrind-3.19.0 and LibVEX; rerun with -h for copyright info</line>
  <line>Command: ./plain n</line>
</preamble>

<pid>932</pid>
<ppid>857</ppid>
<tool>memcheck</tool>

<args>
  <vargv>
    <exe>/usr/bin/valgrind.bin</exe>
    <arg>-q</arg>
    <arg>--leak-check=full</arg>
    <arg>--xml=yes</arg>
    <arg>--xml-fd=1</arg>
  </vargv>
  <argv>
    <exe>./plain</exe>
    <arg>n</arg>
  </argv>
</args>

<status>
  <state>RUNNING</state>
  <time>00:00:00:00.034 </time>
</status>

<error>
  <unique>0x0</unique>
  <tid>1</tid>
  <kind>InvalidRead</kind>
  <what>Invalid read of size 1</what>
  <stack>
    <frame>
      <ip>0x1091EC</ip>
      <obj>/src/plain</obj>
      <fn>peek</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>14</line>
    </frame>
    <frame>
      <ip>0x1093C8</ip>
      <obj>/src/plain</obj>
      <fn>run</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>31</line>
    </frame>
    <frame>
      <ip>0x1094DC</ip>
      <obj>/src/plain</obj>
      <fn>main</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>44</line>
    </frame>
  </stack>
  <auxwhat>Address 0x8 is not stack'd, malloc'd or (recently) free'd</auxwhat>
</error>

<fatal_signal>
  <tid>1</tid>
  <signo>11</signo>
  <signame>SIGSEGV</signame>
  <sicode>1</sicode>
  <event>Access not within mapped region</event>
  <siaddr>0x8</siaddr>
  <stack>
    <frame>
      <ip>0x1091EC</ip>
      <obj>/src/plain</obj>
      <fn>peek</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>14</line>
    </frame>
    <frame>
      <ip>0x1093C8</ip>
      <obj>/src/plain</obj>
      <fn>run</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>31</line>
    </frame>
    <frame>
      <ip>0x1094DC</ip>
      <obj>/src/plain</obj>
      <fn>main</fn>
      <dir>/src</dir>
      <file>others.c</file>
      <line>44</line>
    </frame>
  </stack>
</fatal_signal>


<status>
  <state>FINISHED</state>
  <time>00:00:00:00.462 </time>
</status>

<errorcounts>
  <pair>
    <count>1</count>
    <unique>0x0</unique>
  </pair>
</errorcounts>


</valgrindoutput>

