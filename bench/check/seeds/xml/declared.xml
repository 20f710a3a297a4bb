<!DOCTYPE lamp [<!ATTLIST lamp state (on|off) "on"><!ENTITY room "hall">]>
<lamp state="off">&room;</lamp>
