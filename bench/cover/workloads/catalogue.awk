# Writes an XML document with its DTD.
BEGIN {
    print "<!DOCTYPE shop [<!ELEMENT shop (book*)><!ELEMENT book (title, price, note?)><!ELEMENT title (#PCDATA)>"
    print "<!ELEMENT price (#PCDATA)><!ELEMENT note (#PCDATA|b)*><!ELEMENT b (#PCDATA)><!ENTITY who 'the shop'>"
    print "<!ATTLIST book id ID #REQUIRED kind (novel|poems|atlas) 'novel'>]><shop>"
    for (i = 1; i <= 40000; i++) {
        printf "<book id='b%d'%s><title>Volume %d &amp; more</title><price>%d</price>", i, i % 3 ? "" : " kind='atlas'", i * 7 % 991, i * 13 % 97
        print i % 4 ? "</book>" : "<note>From &who;, <b>signed</b><![CDATA[ <new> ]]><!-- rare --></note></book>"
    }
    print "</shop>"
}
