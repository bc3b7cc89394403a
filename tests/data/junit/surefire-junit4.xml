<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="bank.TaxTest" time="0.209" tests="4" errors="0" skipped="0" failures="0">
  <properties>
    <property name="java.version" value="17.0.15"/>
  </properties>
  <testcase name="rate[0: plain]" classname="bank.TaxTest" time="0.014"/>
  <testcase name="rateTwice[0: plain]" classname="bank.TaxTest" time="0"/>
  <testcase name="rate[1: a,b+c#d*]" classname="bank.TaxTest" time="0"/>
  <testcase name="rateTwice[1: a,b+c#d*]" classname="bank.TaxTest" time="0.003"/>
</testsuite>