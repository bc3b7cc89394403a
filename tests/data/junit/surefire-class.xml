<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.BootTest" time="0.035" tests="1" errors="1" skipped="0" failures="0">
  <properties>
    <property name="java.version" value="17.0.15"/>
  </properties>
  <testcase name="shop.BootTest" classname="shop.BootTest" time="0.035">
    <error message="no database" type="java.lang.IllegalStateException">java.lang.IllegalStateException: no database
	at shop.BootTest.boot(BootTest.java:4)
</error>
  </testcase>
</testsuite>