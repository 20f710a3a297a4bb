<!DOCTYPE list [<!ELEMENT list (item*)>]>
<list xmlns:a="urn:a"><item a:n="2"/></list>
